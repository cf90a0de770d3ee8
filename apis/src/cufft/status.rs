//! What cuFFT's statuses mean.

use super::cufftResult as Status;
use crate::{Failure, impl_status};

impl_status!(Status, describe = describe);

#[inline]
fn describe(status: Status, failure: Failure) -> Failure {
    let is_unavailable =
        matches!(status, Status::CUFFT_NOT_IMPLEMENTED | Status::CUFFT_NOT_SUPPORTED);
    failure
        .unavailable(is_unavailable)
        .blames_installation(status == Status::CUFFT_MISSING_DEPENDENCY)
}
