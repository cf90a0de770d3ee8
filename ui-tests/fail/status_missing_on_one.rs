use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver")]
unsafe extern "C" {
    #[cuda_api(status = CUresult)]
    fn cuInit(flags: u32) -> CUresult;
    fn cuCtxSynchronize() -> CUresult;
}

fn main() {}
