//! What NVML's statuses mean.

use super::nvmlReturn_t as Return;
use crate::libraries::NVML;
use crate::{Failure, impl_status};

impl_status!(Return, describe = describe);

#[inline]
fn describe(status: Return, failure: Failure) -> Failure {
    let is_unavailable = matches!(
        status,
        Return::NVML_ERROR_NOT_SUPPORTED
            | Return::NVML_ERROR_DRIVER_NOT_LOADED
            | Return::NVML_ERROR_LIBRARY_NOT_FOUND
            | Return::NVML_ERROR_FUNCTION_NOT_FOUND
            | Return::NVML_ERROR_ARGUMENT_VERSION_MISMATCH
    );
    // SAFETY: it takes any code, and returns a static string.
    unsafe { failure.text_from(&NVML, "nvmlErrorString") }
        .unavailable(is_unavailable)
        .blames_installation(status == Return::NVML_ERROR_LIB_RM_VERSION_MISMATCH)
}
