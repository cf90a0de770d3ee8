//! Putting back the locale that old releases of NVRTC change when they compile.
//!
//! Up to 12.5 they leave the compiling thread in the locale `C`. Up to 12.1 they also set the
//! process's `LC_NUMERIC` to it. On Windows, NVRTC has a C library of its own.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use crate::__private::Installation;
use crate::Version;

const LC_NUMERIC: c_int = 1;
const FIRST_TO_SPARE_THE_PROCESS: Version = Version::new(12, 2);

unsafe extern "C" {
    fn setlocale(category: c_int, name: *const c_char) -> *const c_char;
    fn uselocale(locale: *mut c_void) -> *mut c_void;
}

/// Compilations overlap, and a later one would save what an earlier one has set. So the first
/// saves the process's locale, and the last puts it back.
static PROCESS: Mutex<Process> = Mutex::new(Process { compilations: 0, numeric: None });

struct Process {
    compilations: usize,
    numeric: Option<CString>,
}

/// Puts the locale back when it is dropped.
pub(super) struct SavedLocale {
    thread: *mut c_void,
    includes_process: bool,
}

impl SavedLocale {
    #[inline]
    pub(super) fn new() -> Self {
        let includes_process =
            Installation::loaded().is_some_and(|nvrtc| nvrtc.release < FIRST_TO_SPARE_THE_PROCESS);
        if includes_process {
            let mut process = PROCESS.lock().unwrap_or_else(PoisonError::into_inner);
            if process.compilations == 0 {
                process.numeric = numeric();
            }
            process.compilations += 1;
        }
        // SAFETY: a null locale only asks.
        Self { thread: unsafe { uselocale(ptr::null_mut()) }, includes_process }
    }
}

impl Drop for SavedLocale {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the type is not `Send`, so this is the locale that this thread had in use.
        unsafe { uselocale(self.thread) };
        if self.includes_process {
            let mut process = PROCESS.lock().unwrap_or_else(PoisonError::into_inner);
            process.compilations -= 1;
            if process.compilations == 0
                && let Some(saved) = process.numeric.take()
                && numeric().as_ref() != Some(&saved)
            {
                // SAFETY: it is a C string. NVRTC has just made the same call, and none of our
                // compilations is running.
                unsafe { setlocale(LC_NUMERIC, saved.as_ptr()) };
            }
        }
    }
}

#[inline]
fn numeric() -> Option<CString> {
    // SAFETY: a null name only asks. The answer is null or a C string that lasts until the locale
    // changes, and both callers keep our compilations from starting meanwhile.
    unsafe {
        let name = setlocale(LC_NUMERIC, ptr::null());
        (!name.is_null()).then(|| CStr::from_ptr(name).to_owned())
    }
}
