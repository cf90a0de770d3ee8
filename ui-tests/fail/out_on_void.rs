use std::ffi::c_void;

use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[out] p: *mut c_void) -> CUresult;

fn main() {}
