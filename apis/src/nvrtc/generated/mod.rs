#![allow(missing_docs, non_camel_case_types)]

use crate::{c_enum, cuda_api};

c_enum! {
    pub struct nvrtcResult(u32) {
        NVRTC_SUCCESS = 0,
    }
}

#[cuda_api(lib = "nvrtc", status = nvrtcResult)]
unsafe extern "C" {
    pub fn nvrtcVersion(major: *mut std::ffi::c_int, minor: *mut std::ffi::c_int) -> nvrtcResult;
}
