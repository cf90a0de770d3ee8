//! The functions behind [`Builder`](super::Builder), with their parameters' roles.

use std::ffi::{c_char, c_void};

use super::{nvFatbinHandle, nvFatbinResult};
use crate::cuda_api;

#[cuda_api(lib = "nvfatbin", status = nvFatbinResult)]
unsafe extern "C" {
    pub(super) safe fn nvFatbinCreate(
        #[in_out] handle: *mut nvFatbinHandle,
        #[string(len = count)] options: *mut *const c_char,
        count: usize,
    ) -> nvFatbinResult;

    pub(super) fn nvFatbinAddPTX(
        handle: nvFatbinHandle,
        #[slice(len = size)] code: *const c_char,
        size: usize,
        #[string] architecture: *const c_char,
        #[string] name: *const c_char,
        #[c_string] options: *const c_char,
    ) -> nvFatbinResult;

    pub(super) fn nvFatbinAddCubin(
        handle: nvFatbinHandle,
        #[slice(len = size)] code: *const c_void,
        size: usize,
        #[string] architecture: *const c_char,
        #[string] name: *const c_char,
    ) -> nvFatbinResult;

    pub(super) fn nvFatbinAddLTOIR(
        handle: nvFatbinHandle,
        #[slice(len = size)] code: *const c_void,
        size: usize,
        #[string] architecture: *const c_char,
        #[string] name: *const c_char,
        #[c_string] options: *const c_char,
    ) -> nvFatbinResult;

    fn nvFatbinSize(handle: nvFatbinHandle, #[out] size: *mut usize) -> nvFatbinResult;
    pub(super) fn nvFatbinGet(
        handle: nvFatbinHandle,
        #[out(capacity = nvFatbinSize(handle)?)] fatbin: *mut c_void,
    ) -> nvFatbinResult;
}
