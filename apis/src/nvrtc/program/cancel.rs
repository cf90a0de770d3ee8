//! Stopping a compilation that is under way.

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, ptr};

use super::Program;
use crate::nvrtc::nvrtcSetFlowCallback;
use crate::{ErrorSlot, Result, cuda_callback};

struct Flow<'a> {
    should_cancel: &'a (dyn Fn() -> Result<bool> + Sync),
    /// NVRTC requires that the answer never goes back from "cancel" to "go on".
    is_cancelled: AtomicBool,
    errors: ErrorSlot,
}

impl Program {
    /// Like [`compile`](Self::compile), but gives up soon after another thread sets `cancel`. It
    /// needs CUDA 12.8.
    ///
    /// # Errors
    /// The status `NVRTC_ERROR_CANCELLED` if it gave up.
    #[inline]
    pub fn compile_cancellable(&mut self, options: &[&str], cancel: &AtomicBool) -> Result<()> {
        // SAFETY: the closure calls no compiler.
        unsafe { self.compile_with_callback(options, || Ok(cancel.load(Ordering::Relaxed))) }
    }

    /// Like [`compile`](Self::compile), but asks `should_cancel` now and then, on any thread, and
    /// gives up once that returns `true`, fails or panics. It needs CUDA 12.8.
    ///
    /// # Errors
    /// The closure's own error or [panic](crate::ErrorKind::Panic), or the status
    /// `NVRTC_ERROR_CANCELLED` if it returned `true`.
    ///
    /// # Safety
    /// `should_cancel` must not call NVRTC, NVVM or the PTX compiler.
    pub unsafe fn compile_with_callback(
        &mut self,
        options: &[&str],
        should_cancel: impl Fn() -> Result<bool> + Sync,
    ) -> Result<()> {
        self.outputs.begin();
        let flow = Flow {
            should_cancel: &should_cancel,
            is_cancelled: AtomicBool::new(false),
            errors: ErrorSlot::new(),
        };
        let payload = ptr::from_ref(&flow).cast_mut().cast();
        // SAFETY: the handle is live, and NVRTC is made to forget `flow` below, even after a panic.
        unsafe { nvrtcSetFlowCallback(self.as_raw(), Some(flow_callback), payload) }?;
        let compiled = catch_unwind(AssertUnwindSafe(|| self.compile(options)));
        // NVRTC refuses a null callback, so another takes its place.
        // SAFETY: the handle is live, and this callback ignores its payload.
        let reset = unsafe { nvrtcSetFlowCallback(self.as_raw(), Some(go_on), payload) };
        if reset.is_err() {
            // SAFETY: every call refuses a null program, and the one that knows `flow` is destroyed.
            drop(mem::replace(self, unsafe { Self::from_raw(ptr::null_mut()) }));
        }
        let compiled = compiled.unwrap_or_else(|payload| resume_unwind(payload));
        flow.errors.take().and(compiled).and(reset)
    }
}

#[cuda_callback(returns = c_int, failure = 1, on_error = |error| {
    flow.is_cancelled.store(true, Ordering::Relaxed);
    flow.errors.put(error);
})]
#[inline]
unsafe fn flow_callback(#[user_data] flow: &Flow<'_>, _: *mut c_void) -> Result<c_int> {
    if !flow.is_cancelled.load(Ordering::Relaxed) && (flow.should_cancel)()? {
        flow.is_cancelled.store(true, Ordering::Relaxed);
    }
    Ok(flow.is_cancelled.load(Ordering::Relaxed).into())
}

extern "C" fn go_on(_: *mut c_void, _: *mut c_void) -> c_int {
    0
}
