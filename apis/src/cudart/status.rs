//! What the runtime's statuses mean.

use super::cudaError_t;
use crate::libraries::CUDART;
use crate::{device_status, impl_status};

impl_status!(
    cudaError_t,
    describe = |status, failure| {
        // SAFETY: it takes any code, and returns a static string.
        device_status::classify(status.0, unsafe {
            failure.text_from(&CUDART, "cudaGetErrorString")
        })
    }
);
