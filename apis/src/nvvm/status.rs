//! What NVVM's statuses mean.

use super::nvvmResult;
use crate::impl_status;
use crate::libraries::NVVM;

impl_status!(
    nvvmResult,
    describe = |_, failure| {
        // SAFETY: it takes any code, and returns null or a static string.
        unsafe { failure.text_from(&NVVM, "nvvmGetErrorString") }
    }
);
