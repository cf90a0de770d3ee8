//! The functions behind [`Linker`](super::Linker), with their parameters' roles.

use std::ffi::{c_char, c_void};

use super::{nvJitLinkHandle as Handle, nvJitLinkInputType, nvJitLinkResult};
use crate::cuda_api;

#[cuda_api(lib = "nvjitlink", status = nvJitLinkResult)]
unsafe extern "C" {
    /// It writes the handle on failure too, and the log is behind it.
    #[cuda_api(alternatives("__nvJitLinkCreate_12_0"))]
    pub(super) safe fn nvJitLinkCreate(
        #[in_out] handle: *mut Handle,
        count: u32,
        #[string(len = count)] options: *mut *const c_char,
    ) -> nvJitLinkResult;

    #[cuda_api(alternatives("__nvJitLinkAddData_12_0"))]
    pub(super) fn nvJitLinkAddData(
        handle: Handle,
        kind: nvJitLinkInputType,
        #[slice(len = size)] data: *const c_void,
        size: usize,
        #[string] name: *const c_char,
    ) -> nvJitLinkResult;

    #[cuda_api(alternatives("__nvJitLinkGetLinkedCubinSize_12_0"))]
    fn nvJitLinkGetLinkedCubinSize(handle: Handle, #[out] size: *mut usize) -> nvJitLinkResult;
    #[cuda_api(alternatives("__nvJitLinkGetLinkedCubin_12_0"))]
    pub(super) fn nvJitLinkGetLinkedCubin(
        handle: Handle,
        #[out(capacity = nvJitLinkGetLinkedCubinSize(handle)?)] cubin: *mut c_void,
    ) -> nvJitLinkResult;

    #[cuda_api(alternatives("__nvJitLinkGetLinkedPtxSize_12_0"))]
    fn nvJitLinkGetLinkedPtxSize(handle: Handle, #[out] size: *mut usize) -> nvJitLinkResult;
    #[cuda_api(alternatives("__nvJitLinkGetLinkedPtx_12_0"))]
    pub(super) fn nvJitLinkGetLinkedPtx(
        handle: Handle,
        #[out(capacity = nvJitLinkGetLinkedPtxSize(handle)?)] ptx: *mut c_char,
    ) -> nvJitLinkResult;

    #[cuda_api(alternatives("__nvJitLinkGetErrorLogSize_12_0"))]
    fn nvJitLinkGetErrorLogSize(handle: Handle, #[out] size: *mut usize) -> nvJitLinkResult;
    #[cuda_api(alternatives("__nvJitLinkGetErrorLog_12_0"))]
    pub(super) fn nvJitLinkGetErrorLog(
        handle: Handle,
        #[out(string, capacity = nvJitLinkGetErrorLogSize(handle)?)] log: *mut c_char,
    ) -> nvJitLinkResult;

    #[cuda_api(alternatives("__nvJitLinkGetInfoLogSize_12_0"))]
    fn nvJitLinkGetInfoLogSize(handle: Handle, #[out] size: *mut usize) -> nvJitLinkResult;
    #[cuda_api(alternatives("__nvJitLinkGetInfoLog_12_0"))]
    pub(super) fn nvJitLinkGetInfoLog(
        handle: Handle,
        #[out(string, capacity = nvJitLinkGetInfoLogSize(handle)?)] log: *mut c_char,
    ) -> nvJitLinkResult;
}
