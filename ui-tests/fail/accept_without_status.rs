use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = none, accept(CUDA_ERROR_NOT_READY))]
pub unsafe extern "C" fn cuInit(flags: u32) -> CUresult;

fn main() {}
