//! What cuSPARSE's statuses mean.

use super::cusparseStatus_t as Status;
use crate::libraries::CUSPARSE;
use crate::{Failure, impl_status};

impl_status!(Status, describe = describe);

#[inline]
fn describe(status: Status, failure: Failure) -> Failure {
    let is_unavailable = matches!(
        status,
        Status::CUSPARSE_STATUS_ARCH_MISMATCH | Status::CUSPARSE_STATUS_NOT_SUPPORTED
    );
    // SAFETY: it takes any code, and returns a static string.
    unsafe { failure.text_from(&CUSPARSE, "cusparseGetErrorString") }.unavailable(is_unavailable)
}
