//! Whatever crosses FFI compiles, also with tracing and doubles on: no `Debug`, `Copy` or `pub` is needed.
#![deny(warnings)]
#![allow(dead_code, private_interfaces)]

use std::ffi::c_void;
use std::ptr::NonNull;

use cuda_api::cuda_api;

#[repr(C)]
struct Bare(u32);

cuda_api::c_enum! {
    struct Private(i32) { OK = 0 }
}
cuda_api::impl_status!(Private);

#[cuda_api(lib = "driver", status = Private)]
unsafe extern "C" {
    pub fn by_value(bare: Bare, callback: Option<unsafe extern "C" fn(&Bare)>, flag: bool) -> Private;
    pub fn by_reference(shared: &Bare, unique: &mut Bare, maybe: Option<&Bare>, any: NonNull<c_void>) -> Private;
    pub fn counted(unique: &mut Bare, n: *mut u32, #[out(count = n)] items: *mut u32) -> Private;

    #[cuda_api(status = none)]
    pub fn borrowing(from: &Bare) -> &Bare;
    #[cuda_api(status = none)]
    pub fn returning() -> Bare;
    #[cuda_api(status = none)]
    pub fn nothing();
}

fn main() {}
