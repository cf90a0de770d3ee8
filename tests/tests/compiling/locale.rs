//! Old releases of NVRTC change the locale.

use std::ffi::{CStr, CString};
use std::{ptr, thread};

use cuda_api::nvrtc::{self, Program};
use cuda_api_tests::Case;

use crate::{KERNEL, for_ptx};

/// The process's locale, and this thread's encoding.
fn locale() -> [CString; 2] {
    // SAFETY: both only ask, and give C strings. No other thread is running.
    unsafe {
        [libc::setlocale(libc::LC_ALL, ptr::null()), libc::nl_langinfo(libc::CODESET)]
            .map(|text| CStr::from_ptr(text).to_owned())
    }
}

/// Runs `body` in a UTF-8 locale, and gives it a check that this still holds.
pub(crate) fn in_utf_8(body: impl Fn(&dyn Fn())) {
    for release in ["11.8", "12.4"] {
        Case::new().real("nvrtc", release).env("LC_ALL", "C.UTF-8").run(|_| {
            // SAFETY: it is a C string, and no other thread uses the locale.
            unsafe { libc::setlocale(libc::LC_ALL, c"".as_ptr()) };
            body(&|| assert_eq!(locale(), [c"C.UTF-8", c"UTF-8"].map(CStr::to_owned)));
        });
    }
}

#[test]
fn each_way_of_compiling_puts_it_back() {
    in_utf_8(|check| {
        nvrtc::compile_ptx(KERNEL, &[]).unwrap();
        check();
        Program::new("oops", "broken.cu").unwrap().compile(&[]).unwrap_err();
        check();
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| for_ptx().compile(KERNEL).unwrap());
            }
        });
        check();
    });
}
