use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(status = CUresult)]
unsafe extern "C" {
    fn cuInit(flags: u32) -> CUresult;
    fn cuCtxSynchronize() -> CUresult;
}

fn main() {}
