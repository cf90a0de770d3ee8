#![deny(deprecated)]

use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    #[deprecated = "initialise nothing"]
    safe fn cuInit(flags: u32) -> CUresult;
}

fn main() {
    let _ = cuInit(0);
}
