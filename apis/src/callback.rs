//! The rule that a callback must not call CUDA, for libraries that do not need the feature `driver`.

#[cfg(feature = "driver")]
pub(crate) use crate::driver::ownership::thread::may_call as may_call_cuda;

/// Only the driver's Rust API has callbacks.
#[cfg(not(feature = "driver"))]
#[inline]
pub(crate) fn may_call_cuda() -> crate::Result<()> {
    Ok(())
}
