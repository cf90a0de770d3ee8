//! What CUPTI's statuses mean.

use super::CUptiResult as Status;
use crate::{Failure, impl_status};

impl_status!(Status, describe = describe);

#[inline]
fn describe(status: Status, failure: Failure) -> Failure {
    let is_unavailable = matches!(
        status,
        Status::CUPTI_ERROR_NOT_SUPPORTED
            | Status::CUPTI_ERROR_API_NOT_IMPLEMENTED
            | Status::CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
            | Status::CUPTI_ERROR_LEGACY_PROFILER_NOT_SUPPORTED
            | Status::CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED
            | Status::CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED
            | Status::CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED
            | Status::CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED
            | Status::CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED
            | Status::CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED
    );
    failure.unavailable(is_unavailable)
}
