use std::ffi::c_char;

use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[string] p: *mut c_char) -> CUresult;

fn main() {}
