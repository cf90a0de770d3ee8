//! What NCCL's statuses mean.

use super::ncclResult_t;
use crate::impl_status;
use crate::libraries::NCCL;

impl_status!(
    ncclResult_t,
    describe = |_, failure| {
        // SAFETY: it takes any code, and returns a static string.
        unsafe { failure.text_from(&NCCL, "ncclGetErrorString") }
    }
);
