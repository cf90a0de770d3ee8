#![allow(missing_docs, non_camel_case_types)]

use crate::driver::{CUresult, CUstream};
use crate::{c_enum, cuda_api};

c_enum! {
    pub struct CUfileOpError(u32) {
        CU_FILE_SUCCESS = 0,
        CU_FILE_PLATFORM_NOT_SUPPORTED = 5007,
        CU_FILE_IO_NOT_SUPPORTED = 5008,
        CU_FILE_DEVICE_NOT_SUPPORTED = 5009,
        CU_FILE_CUDA_DRIVER_ERROR = 5011,
        CU_FILE_DEVICE_NOT_FOUND = 5029,
        CU_FILE_NVFS_SETUP_ERROR = 5033,
        CU_FILE_ASYNC_NOT_SUPPORTED = 5038,
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct CUfileError_t {
    pub err: CUfileOpError,
    pub cu_err: CUresult,
}

#[cuda_api(lib = "cufile", status = CUfileError_t, min_version = "12.2")]
pub unsafe extern "C" fn cuFileStreamRegister(
    stream: CUstream,
    flags: std::ffi::c_uint,
) -> CUfileError_t;
