//! Declarations must compile cleanly here, under rustc and under clippy.

#![deny(warnings, missing_docs, unused, unused_qualifications, unreachable_pub, rust_2018_idioms)]
#![deny(clippy::pedantic, clippy::nursery, clippy::undocumented_unsafe_blocks)]

use std::ffi::{c_char, c_int, c_void};

use gpu::cuda_api;

/// What a framework would offer to crates that do not depend on `cuda-api` themselves.
pub mod facade {
    pub use gpu as cuda;
}

gpu::c_enum! {
    /// A status.
    pub struct acmeStatus_t(c_int) {
        acmeSuccess = 0,
        acmePending = -1,
    }
}
gpu::impl_status!(acmeStatus_t);

#[cuda_api(lib = "driver", status = acmeStatus_t, crate = gpu)]
extern "C" {
    /// In a plain block.
    pub fn acmePlain(#[non_null] camelCase: *mut c_void, _: c_int, _unused: c_int) -> acmeStatus_t;

    /// With many arguments.
    #[cuda_api(accept(acmePending))]
    pub fn acmeMany(
        a: u8,
        b: u8,
        c: u8,
        d: u8,
        e: u8,
        f: u8,
        g: u8,
        #[out] h: *mut u8,
    ) -> acmeStatus_t;
}

#[cuda_api(lib = "driver", status = acmeStatus_t, crate = crate::facade::cuda)]
unsafe extern "C" {
    /// In an unsafe block, through another crate's path.
    pub safe fn acmeSafe(
        opaque: *mut c_void,
        #[string(optional)] name: *const c_char,
        #[c_string(len = n)] options: *const *const c_char,
        #[slice(len = n)] values: *mut f32,
        n: c_int,
        #[out(string, capacity = 64)] text: *mut c_char,
    ) -> acmeStatus_t;

    /// With a counted array.
    pub safe fn acmeList(n: *mut c_int, #[out(count = n)] items: *mut u64) -> acmeStatus_t;
}

/// On its own.
#[cuda_api(lib = "nvrtc", status = none, crate = gpu)]
pub unsafe extern "C" fn acmeAlone(callback: Option<unsafe extern "C" fn(*mut c_void)>);

#[test]
fn both_paths_reach_the_same_library() {
    use gpu::Function;

    assert_eq!(acmePlain::symbol().library(), acmeSafe::symbol().library());
}
