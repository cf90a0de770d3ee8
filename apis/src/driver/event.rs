//! Points in a stream's work.

use std::time::Duration;

use super::owned::{Owned, raw_handle};
use super::{
    CUevent, CUevent_flags, Context, cuEventDestroy_v2, cuEventQuery, cuEventSynchronize, ffi,
};
use crate::Result;

/// A point in a stream's work, set by [`Stream::record`](super::Stream::record). One that was
/// never recorded counts as done.
#[derive(Debug)]
pub struct Event {
    owned: Owned<CUevent>,
}

impl Event {
    /// An event that keeps the time.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        Self::with_flags(context, CUevent_flags::CU_EVENT_DEFAULT)
    }

    /// An event with flags. `CU_EVENT_DISABLE_TIMING` makes it cheaper.
    #[inline]
    pub fn with_flags(context: &Context, flags: CUevent_flags) -> Result<Self> {
        // SAFETY: the context is current, and the new event is ours.
        context.run(|| unsafe { Ok(Self::from_raw(context, ffi::cuEventCreate(flags.0)?)) })
    }

    /// Adopts an event, which will be destroyed on drop.
    ///
    /// # Safety
    /// `raw` must be live, belong to `context`, and be destroyed by nothing else.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: CUevent) -> Self {
        // SAFETY: the caller vouches for it.
        Self { owned: unsafe { Owned::new(context, raw, cuEventDestroy_v2) } }
    }

    raw_handle!(CUevent);

    /// Whether the work before it has finished. This does not wait.
    #[inline]
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        Ok(self.context().try_run(|| unsafe { cuEventQuery(self.as_raw()) })?.is_success())
    }

    /// Waits for the work before it.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.context().try_run(|| unsafe { cuEventSynchronize(self.as_raw()) })
    }

    /// The time on the GPU from `start` to this event, or zero if this one came first.
    ///
    /// # Errors
    /// If either was not recorded, is not done, or keeps no time.
    #[inline]
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        // SAFETY: both events are live.
        let milliseconds = self
            .context()
            .run(|| unsafe { ffi::cuEventElapsedTime(start.as_raw(), self.as_raw()) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
