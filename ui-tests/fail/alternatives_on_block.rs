use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult, alternatives("cuInit_v2"))]
unsafe extern "C" {
    fn cuInit(flags: u32) -> CUresult;
}

fn main() {}
