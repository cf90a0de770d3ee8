//! The functions behind [`Program`](super::Program), with their parameters' roles.

use std::ffi::{c_char, c_int};

use super::{nvrtcProgram, nvrtcResult};
use crate::cuda_api;

#[cuda_api(lib = "nvrtc", status = nvrtcResult)]
unsafe extern "C" {
    pub(super) safe fn nvrtcVersion(
        #[out] major: *mut c_int,
        #[out] minor: *mut c_int,
    ) -> nvrtcResult;

    safe fn nvrtcGetNumSupportedArchs(#[out] count: *mut c_int) -> nvrtcResult;
    pub(super) safe fn nvrtcGetSupportedArchs(
        #[out(capacity = nvrtcGetNumSupportedArchs()?)] architectures: *mut c_int,
    ) -> nvrtcResult;

    pub(super) safe fn nvrtcCreateProgram(
        #[out] program: *mut nvrtcProgram,
        #[string] source: *const c_char,
        #[string] name: *const c_char,
        count: c_int,
        #[string(len = count)] headers: *const *const c_char,
        #[string(len = count)] header_names: *const *const c_char,
    ) -> nvrtcResult;

    pub(super) fn nvrtcAddNameExpression(
        program: nvrtcProgram,
        #[string] expression: *const c_char,
    ) -> nvrtcResult;

    pub(super) fn nvrtcCompileProgram(
        program: nvrtcProgram,
        count: c_int,
        #[string(len = count)] options: *const *const c_char,
    ) -> nvrtcResult;

    pub(super) fn nvrtcGetLoweredName(
        program: nvrtcProgram,
        #[string] expression: *const c_char,
        #[out(string)] lowered: *mut *const c_char,
    ) -> nvrtcResult;

    fn nvrtcGetProgramLogSize(program: nvrtcProgram, #[out] size: *mut usize) -> nvrtcResult;
    pub(super) fn nvrtcGetProgramLog(
        program: nvrtcProgram,
        #[out(string, capacity = nvrtcGetProgramLogSize(program)?)] log: *mut c_char,
    ) -> nvrtcResult;

    fn nvrtcGetPTXSize(program: nvrtcProgram, #[out] size: *mut usize) -> nvrtcResult;
    pub(super) fn nvrtcGetPTX(
        program: nvrtcProgram,
        #[out(capacity = nvrtcGetPTXSize(program)?)] ptx: *mut c_char,
    ) -> nvrtcResult;

    fn nvrtcGetCUBINSize(program: nvrtcProgram, #[out] size: *mut usize) -> nvrtcResult;
    pub(super) fn nvrtcGetCUBIN(
        program: nvrtcProgram,
        #[out(capacity = nvrtcGetCUBINSize(program)?)] cubin: *mut c_char,
    ) -> nvrtcResult;

    #[cuda_api(min_version = "12.0")]
    fn nvrtcGetLTOIRSize(program: nvrtcProgram, #[out] size: *mut usize) -> nvrtcResult;
    #[cuda_api(min_version = "12.0")]
    pub(super) fn nvrtcGetLTOIR(
        program: nvrtcProgram,
        #[out(capacity = nvrtcGetLTOIRSize(program)?)] ir: *mut c_char,
    ) -> nvrtcResult;
}
