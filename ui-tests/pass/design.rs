#![deny(warnings)]

use std::ffi::{c_int, c_long, c_uint, c_void};

use cuda_api::cufile::{CUfileError, CUfileError_t, IoSize};
use cuda_api::{Function, Result, cuda_api, driver::CUstream};

#[cuda_api(lib="cufile", status=CUfileError, min_version="12.2")]
pub unsafe extern "C" fn cuFileStreamRegister(stream: CUstream, flags: c_uint) -> CUfileError;

#[cuda_api(lib="cufile", status=CUfileError, min_version="12.2")]
unsafe extern "C" {
    pub safe fn cuFileDriverOpen() -> CUfileError_t;

    #[cuda_api(status = IoSize, min_version = "11.8")]
    pub fn cuFileRead(fh: *mut c_void, buf: *mut c_void, size: usize, from: i64, to: i64) -> IoSize;

    #[cuda_api(status = none)]
    pub fn cuFileUseCount() -> c_long;

    #[cuda_api(min_version = "12.3")]
    #[link_name = "cuFileGetVersion"]
    pub safe fn version(#[out] version: *mut c_int) -> CUfileError;
}

// No feature is needed to name a library.
#[cuda_api(lib = "cutensor", status = none)]
pub unsafe extern "system" fn cutensorGetVersion() -> usize;

fn main() {
    use crate::version as renamed;

    let _: unsafe fn(CUstream, c_uint) -> Result<()> = cuFileStreamRegister;
    let _: fn() -> Result<()> = cuFileDriverOpen;
    let _: unsafe fn(_, _, _, _, _) -> Result<usize> = cuFileRead;
    let _: unsafe fn() -> Result<c_long> = cuFileUseCount;
    let _: fn() -> Result<c_int> = renamed;
    assert_eq!(format!("{:?}", renamed::symbol()), "cuFileGetVersion (cufile, 12.3 or later)");
    assert_eq!(cutensorGetVersion::symbol().library().title(), "cuTENSOR");
}
