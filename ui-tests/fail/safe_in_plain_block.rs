use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
extern "C" {
    safe fn cuCtxSynchronize() -> CUresult;
}

fn main() {}
