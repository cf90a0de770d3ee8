//! What the driver's statuses mean.

use std::ffi::c_char;
use std::ptr;

use super::CUresult;
use crate::__private::copy_string;
use crate::libraries::DRIVER;
use crate::{Failure, device_status, impl_status};

impl_status!(
    CUresult,
    describe = |status, failure| classify(status, failure).text(explain(status))
);

#[inline]
pub(crate) fn classify(status: CUresult, failure: Failure) -> Failure {
    device_status::classify(status.0, failure)
}

/// Bypasses the wrapper, whose own failure would need explaining in turn.
#[inline]
fn explain(status: CUresult) -> Option<String> {
    type Explain = unsafe extern "C" fn(CUresult, *mut *const c_char) -> CUresult;
    let exports = DRIVER.loaded()?.exports();
    let mut text: *const c_char = ptr::null();
    // SAFETY: that is its signature. It takes any code, and on success gives null or a static string.
    unsafe {
        let succeeded = exports.get::<Explain>("cuGetErrorString")?(status, &raw mut text).0 == 0;
        if succeeded { copy_string(text) } else { None }
    }
}
