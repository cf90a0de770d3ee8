use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    fn cuCtxSynchronize() -> CUresult { CUresult::CUDA_SUCCESS }
}

fn main() {}
