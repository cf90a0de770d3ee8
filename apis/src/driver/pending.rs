//! Memory that the device is still using.

use std::fmt;
use std::mem::ManuallyDrop;

use super::{CUevent_flags, Event, Stream};
use crate::Result;

/// Holds a value while queued work uses it.
///
/// It owns the value, where a borrow could be ended early by `mem::forget`. Dropping it waits. If
/// a wait fails, the device may still be at work, so the value is leaked.
#[must_use = "dropping this waits for the work"]
pub struct Pending<T> {
    value: ManuallyDrop<T>,
    /// Taken together with the value.
    done: Option<Event>,
}

impl<T> Pending<T> {
    /// Has `work` queue something on `stream` that uses memory which `value` owns and which does
    /// not move with it.
    pub(crate) fn queue(
        stream: &Stream,
        value: T,
        work: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Self> {
        stream
            .refuse_capture("a transfer gives its buffer back once, so a graph cannot hold it")?;
        let done = Event::with_flags(stream.context(), CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
        // From here on the device may be at work, so a panic must not drop the value either.
        let mut value = ManuallyDrop::new(value);
        if let Err(error) = work(&mut value).and_then(|()| stream.record(&done)) {
            // Part of the work may have been queued.
            if stream.synchronize().is_ok() {
                drop(ManuallyDrop::into_inner(value));
            }
            return Err(error);
        }
        Ok(Self { value, done: Some(done) })
    }

    /// Whether the work has finished. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.done.as_ref().map_or(Ok(true), Event::is_done)
    }

    /// Waits for the work, and gives the value back.
    pub fn wait(mut self) -> Result<T> {
        self.done.take().map_or(Ok(()), |done| done.synchronize())?;
        // SAFETY: with the event gone, `drop` leaves the value alone.
        Ok(unsafe { ManuallyDrop::take(&mut self.value) })
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        if self.done.take().is_some_and(|done| done.synchronize().is_ok()) {
            // SAFETY: the event was there, so `wait` has not taken the value.
            unsafe { ManuallyDrop::drop(&mut self.value) };
        }
    }
}

/// The value is not shown: the device may be writing it.
impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
