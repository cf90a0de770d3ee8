//! Every key and parameter attribute that has been released, with the signature that it gives.
//! Add to this file; never change what is in it.

use std::ffi::{CStr, c_char, c_void};

use cuda_api::driver::CUresult as S;
use cuda_api::{Outcome, Result, cuda_api, libraries};

#[cuda_api(lib = "driver", status = S, min_version = "11", max_version = "13.5", gate = normal, crate = ::cuda_api)]
unsafe extern "C" {
    #[cuda_api(lib = libraries::NVML, gate = advisory, accept(CUDA_ERROR_NOT_READY), alternatives("b"))]
    #[link_name = "a"]
    safe fn keys() -> S;
    #[cuda_api(status = none, returns = string, gate = strict)]
    fn text() -> *const c_char;
    safe fn values(#[non_null] a: *const u8, #[in_out] b: *mut u8, #[out] #[stamp(version = 1)] c: *mut Info) -> S;
    safe fn strings(
        #[string] a: *const c_char,
        #[c_string(optional)] b: *const c_char,
        #[string(len = n)] c: *const *const c_char,
        #[slice(len = n)] d: *mut c_void,
        n: i32,
    ) -> S;
    safe fn outputs(
        #[out(string)] a: *mut *const c_char,
        #[out(string, capacity = 8, len = n)] b: *mut c_char,
        n: i32,
        #[out(capacity = 8)] c: *mut f32,
        #[out(count = m, retry = CUDA_ERROR_INVALID_VALUE)] d: *mut u64,
        m: *mut u32,
    ) -> S;
}

#[derive(Default)]
#[repr(C)]
struct Info {
    version: u32,
}

fn main() {
    let _: fn() -> Result<Outcome<(), S>> = keys;
    let _: unsafe fn() -> Result<Option<String>> = text;
    let _: fn(*const u8, &mut u8) -> Result<Info> = values;
    let _: fn(&str, Option<&CStr>, &[&str], &mut [u8]) -> Result<()> = strings;
    let _: fn() -> Result<(Option<String>, String, Vec<f32>, Vec<u64>)> = outputs;
    let _: Result<unsafe extern "C" fn() -> S> = <keys as cuda_api::Function>::resolve().map(|keys| keys.pointer);

    let names = "driver cudart nvrtc nvml cufile nvjitlink nvvm nvfatbin cublas cublaslt curand cufft cusparse cusolver cusolvermg cudnn nccl cupti nvtx cutensor";
    assert!(names.split(' ').all(|name| libraries::by_name(name).is_some()));
}
