//! What cuDNN's statuses mean.

use super::cudnnStatus_t as Status;
use crate::libraries::CUDNN;
use crate::{Failure, impl_status};

impl_status!(Status, describe = describe);

#[inline]
fn describe(status: Status, failure: Failure) -> Failure {
    // The thousands are a status's category.
    let is_unavailable = status.0 / 1000 * 1000 == Status::CUDNN_STATUS_NOT_SUPPORTED.0;
    // SAFETY: it takes any code, and returns a static string.
    unsafe { failure.text_from(&CUDNN, "cudnnGetErrorString") }
        .unavailable(is_unavailable)
        .blames_installation(matches!(
            status,
            Status::CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH
                | Status::CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED
        ))
}
