use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult, returns = string)]
pub unsafe extern "C" fn cuInit(flags: u32) -> CUresult;

fn main() {}
