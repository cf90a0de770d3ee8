//! What NVRTC's statuses mean.

use super::nvrtcResult;
use crate::impl_status;
use crate::libraries::NVRTC;

impl_status!(
    nvrtcResult,
    describe = |_, failure| {
        // SAFETY: it takes any code, and returns null or a static string.
        unsafe { failure.text_from(&NVRTC, "nvrtcGetErrorString") }
    }
);
