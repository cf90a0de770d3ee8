use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
pub safe fn cuCtxSynchronize() -> CUresult;

fn main() {}
