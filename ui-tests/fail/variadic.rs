use std::ffi::c_char;

use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    fn cuLog(format: *const c_char, ...) -> CUresult;
}

fn main() {}
