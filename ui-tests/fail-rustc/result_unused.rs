#![deny(unused_must_use)]

use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    safe fn cuInit(flags: u32) -> CUresult;
}

fn main() {
    cuInit(0);
}
