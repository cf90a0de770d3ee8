//! A link state, with the options that it writes to and the threads on which it is used.

use std::mem::ManuallyDrop;
use std::ptr;

use super::jit::{self, Report};
use crate::Result;
use crate::affinity::Affinity;
use crate::driver::current::{self, Afterwards};
use crate::driver::{CUcontext, CUlinkState, cuLinkCreate_v2, cuLinkDestroy};
use crate::libraries::DRIVER;
use crate::stack::with_large_stack;

#[derive(Debug)]
pub(super) struct LinkState {
    pub(super) raw: CUlinkState,
    context: CUcontext,
    /// It is leaked with a state that could not be destroyed, which still points into it.
    pub(super) report: ManuallyDrop<Report>,
    pub(super) affinity: Affinity,
}

// SAFETY: `run` leaves no thread with a pointer into it, or else keeps it on one thread.
unsafe impl Send for LinkState {}
// SAFETY: the driver is called only through `&mut self`.
unsafe impl Sync for LinkState {}

impl LinkState {
    /// # Safety
    /// `context` must be current in each call of a method, and `raw` be null or a live state of it.
    #[inline]
    pub(super) unsafe fn new(context: CUcontext, raw: CUlinkState, report: Report) -> Self {
        Self { raw, context, report: ManuallyDrop::new(report), affinity: Affinity::default() }
    }

    /// # Safety
    /// As for [`new`](Self::new).
    #[inline]
    pub(super) unsafe fn create(context: CUcontext) -> Result<Self> {
        // SAFETY: the caller vouches for the context.
        let mut state = unsafe { Self::new(context, ptr::null_mut(), Report::new(true)) };
        // SAFETY: the arrays have that length, and outlive the state.
        state.run(|state| unsafe {
            let storage = state.report.storage();
            let (keys, values) = (&raw mut (*storage).keys, &raw mut (*storage).values);
            let mut raw = ptr::null_mut();
            cuLinkCreate_v2(jit::COUNT as u32, keys.cast(), values.cast(), &raw mut raw)?;
            state.raw = raw;
            Ok(())
        })?;
        Ok(state)
    }

    /// Makes a call that creates, changes or destroys the state.
    pub(super) fn run<T: Send>(
        &mut self,
        call: impl FnOnce(&mut Self) -> Result<T> + Send,
    ) -> Result<T> {
        if self.affinity.stays_here(&DRIVER)? {
            return call(self);
        }
        // SAFETY: the context is current on the calling thread, and so live.
        let elsewhere =
            || unsafe { current::run(self.context, || Afterwards::Restore, || call(self)) };
        with_large_stack(&DRIVER, elsewhere)
    }

    /// # Safety
    /// If this succeeds, the state must not be used again.
    #[inline]
    pub(super) unsafe fn destroy(&mut self) -> Result<()> {
        // SAFETY: the state is live.
        self.run(|state| unsafe { cuLinkDestroy(state.raw) })?;
        self.raw = ptr::null_mut();
        Ok(())
    }
}

impl Drop for LinkState {
    #[inline]
    fn drop(&mut self) {
        if self.raw.is_null() {
            // SAFETY: no state points into it, and it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.report) };
        }
    }
}
