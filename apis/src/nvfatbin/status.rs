//! What nvFatbin's statuses mean.

use super::nvFatbinResult;
use crate::impl_status;
use crate::libraries::NVFATBIN;

impl_status!(
    nvFatbinResult,
    describe = |_, failure| {
        // SAFETY: it takes any code, and returns null or a static string.
        unsafe { failure.text_from(&NVFATBIN, "nvFatbinGetErrorString") }
    }
);
