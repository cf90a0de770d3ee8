//! The meaning of the status numbers that the driver and the runtime share.

use crate::Failure;

const STUB_LIBRARY: u32 = 34;
const INSUFFICIENT_DRIVER: u32 = 35;
const CALL_REQUIRES_NEWER_DRIVER: u32 = 36;
const NO_DEVICE: u32 = 100;
const NOT_SUPPORTED: u32 = 801;
const SYSTEM_DRIVER_MISMATCH: u32 = 803;
const COMPAT_NOT_SUPPORTED_ON_DEVICE: u32 = 804;

/// Faults of a kernel or a device, after which no context of the process works again.
const STICKY: [u32; 13] = [226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];

#[inline]
pub(crate) fn classify(code: u32, failure: Failure) -> Failure {
    let is_missing = matches!(
        code,
        STUB_LIBRARY | INSUFFICIENT_DRIVER | CALL_REQUIRES_NEWER_DRIVER | NO_DEVICE | NOT_SUPPORTED
    );
    // A GPU that is there but badly installed is for someone to fix, not to fall back from.
    let is_broken = matches!(code, SYSTEM_DRIVER_MISMATCH | COMPAT_NOT_SUPPORTED_ON_DEVICE);
    failure
        .sticky(STICKY.contains(&code))
        .unavailable(is_missing)
        .blames_installation(is_broken || code == INSUFFICIENT_DRIVER)
}
