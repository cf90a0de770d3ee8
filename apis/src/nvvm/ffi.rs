//! The functions behind [`Program`](super::Program), with their parameters' roles.

use std::ffi::{c_char, c_int};

use super::{nvvmProgram, nvvmResult};
use crate::cuda_api;

#[cuda_api(lib = "nvvm", status = nvvmResult)]
unsafe extern "C" {
    pub(super) safe fn nvvmIRVersion(
        #[out] major: *mut c_int,
        #[out] minor: *mut c_int,
        #[out] debug_major: *mut c_int,
        #[out] debug_minor: *mut c_int,
    ) -> nvvmResult;

    pub(super) safe fn nvvmCreateProgram(#[out] program: *mut nvvmProgram) -> nvvmResult;

    pub(super) fn nvvmAddModuleToProgram(
        program: nvvmProgram,
        #[slice(len = size)] module: *const c_char,
        size: usize,
        #[string] name: *const c_char,
    ) -> nvvmResult;

    pub(super) fn nvvmLazyAddModuleToProgram(
        program: nvvmProgram,
        #[slice(len = size)] module: *const c_char,
        size: usize,
        #[string] name: *const c_char,
    ) -> nvvmResult;

    pub(super) fn nvvmVerifyProgram(
        program: nvvmProgram,
        count: c_int,
        #[string(len = count)] options: *mut *const c_char,
    ) -> nvvmResult;

    pub(super) fn nvvmCompileProgram(
        program: nvvmProgram,
        count: c_int,
        #[string(len = count)] options: *mut *const c_char,
    ) -> nvvmResult;

    fn nvvmGetCompiledResultSize(program: nvvmProgram, #[out] size: *mut usize) -> nvvmResult;
    pub(super) fn nvvmGetCompiledResult(
        program: nvvmProgram,
        #[out(capacity = nvvmGetCompiledResultSize(program)?)] result: *mut c_char,
    ) -> nvvmResult;

    fn nvvmGetProgramLogSize(program: nvvmProgram, #[out] size: *mut usize) -> nvvmResult;
    pub(super) fn nvvmGetProgramLog(
        program: nvvmProgram,
        #[out(string, capacity = nvvmGetProgramLogSize(program)?)] log: *mut c_char,
    ) -> nvvmResult;
}
