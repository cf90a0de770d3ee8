#![allow(missing_docs, non_camel_case_types)]

use crate::{c_enum, cuda_api};

c_enum! {
    pub struct CUresult(u32) {
        CUDA_SUCCESS = 0,
        CUDA_ERROR_OUT_OF_MEMORY = 2,
        CUDA_ERROR_NOT_READY = 600,
    }
}

pub type CUstream = *mut std::ffi::c_void;

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    pub fn cuInit(Flags: std::ffi::c_uint) -> CUresult;
}
