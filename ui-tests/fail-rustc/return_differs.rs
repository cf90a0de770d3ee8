use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
pub unsafe extern "C" fn cuInit(flags: u32) -> i32;

fn main() {}
