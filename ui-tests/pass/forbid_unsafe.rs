//! Neither an extern block nor a struct without promises trips the lint.
#![forbid(unsafe_code)]

use cuda_api::driver::{CUmemoryPool, CUresult, Context};
use cuda_api::{Function, cuda_api};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    safe fn cuDriverGetVersion(#[out] version: *mut i32) -> CUresult;
}

#[cuda_api(handle = CUmemoryPool, parent = Context, shared)]
pub struct Pool;

fn main() {
    assert_eq!(cuDriverGetVersion::symbol().name(), "cuDriverGetVersion");
}
