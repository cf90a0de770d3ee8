//! Annotations that cannot fail.
//!
//! NVIDIA's library finds the profiler, and returns at once if there is none. Its absence is
//! remembered here, so that it does not cost an error for each call.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::LazyLock;

use super::{
    nvtxMarkA, nvtxRangeEnd, nvtxRangeId_t, nvtxRangePop, nvtxRangePushA, nvtxRangeStartA,
};
use crate::Result;
use crate::libraries::NVTX;

#[inline]
fn annotate<T>(call: impl FnOnce() -> Result<T>) -> Option<T> {
    static IS_INSTALLED: LazyLock<bool> = LazyLock::new(|| NVTX.load().is_ok());
    if *IS_INSTALLED { call().ok() } else { None }
}

/// Marks an instant on this thread's timeline.
#[inline]
pub fn mark(message: &CStr) {
    // SAFETY: the message is a C string, which a profiler copies.
    annotate(|| unsafe { nvtxMarkA(message.as_ptr()) });
}

/// Opens a range on this thread's timeline, inside the ranges that are open there.
#[inline]
pub fn range(message: &CStr) -> Range {
    // SAFETY: as in `mark`.
    let is_open = annotate(|| unsafe { nvtxRangePushA(message.as_ptr()) }).is_some();
    Range { is_open, thread: PhantomData }
}

/// Closes this thread's innermost [`range`] when it is dropped.
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct Range {
    is_open: bool,
    thread: PhantomData<*const ()>,
}

impl Drop for Range {
    #[inline]
    fn drop(&mut self) {
        if self.is_open {
            // SAFETY: it takes nothing, and a pop too many is only reported.
            unsafe { nvtxRangePop() }.ok();
        }
    }
}

/// A range that may overlap others and end on another thread, as across an `await`.
#[derive(Debug)]
#[must_use = "the span ends when this is dropped"]
pub struct Span(Option<nvtxRangeId_t>);

impl Span {
    /// Starts it.
    #[inline]
    pub fn start(message: &CStr) -> Self {
        // SAFETY: as in `mark`.
        Self(annotate(|| unsafe { nvtxRangeStartA(message.as_ptr()) }))
    }
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if let Some(id) = self.0 {
            // SAFETY: the library gave out this identifier, and it ends once.
            unsafe { nvtxRangeEnd(id) }.ok();
        }
    }
}
