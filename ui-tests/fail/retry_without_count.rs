use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[out(retry = CUDA_ERROR_NOT_READY)] p: *mut u32) -> CUresult;

fn main() {}
