use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(status = CUresult)]
pub unsafe extern "C" fn cuInit(flags: u32) -> CUresult;

fn main() {}
