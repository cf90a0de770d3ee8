use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
pub unsafe extern "Rust" fn cuCtxSynchronize() -> CUresult;

fn main() {}
