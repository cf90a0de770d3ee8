use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
pub const unsafe extern "C" fn cuCtxSynchronize() -> CUresult;

fn main() {}
