//! Making a context current on whichever thread is calling.

use std::ptr;

use super::ownership::thread;
use super::{CUcontext, cuCtxGetCurrent, cuCtxSetCurrent};
use crate::Result;

/// What becomes of a thread that had no context. One that had another always gets that back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Afterwards {
    Keep,
    Restore,
}

/// Runs `work` with `context` current. `afterwards` is asked with it current too.
///
/// # Safety
/// The context must be live.
#[inline]
pub(super) unsafe fn run<T>(
    context: CUcontext,
    afterwards: impl FnOnce() -> Afterwards,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller vouches for the context.
    let _restore = unsafe { enter(context, afterwards) }?;
    work()
}

/// Makes `context` current until the result is dropped.
///
/// # Safety
/// The context must be live until then.
#[inline]
pub(super) unsafe fn enter(
    context: CUcontext,
    afterwards: impl FnOnce() -> Afterwards,
) -> Result<Restore> {
    thread::may_call()?;
    let (mut previous, mut restore) = (ptr::null_mut(), Restore(None));
    // SAFETY: the output is valid.
    unsafe { cuCtxGetCurrent(&raw mut previous) }?;
    if previous != context {
        // SAFETY: the caller vouches for the context.
        unsafe { cuCtxSetCurrent(context) }?;
        restore.0 =
            Some(previous).filter(|it| !it.is_null() || afterwards() == Afterwards::Restore);
    }
    Ok(restore)
}

/// Gives the thread its former context back, also while unwinding.
pub(super) struct Restore(Option<CUcontext>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        if let Some(previous) = self.0 {
            // SAFETY: the thread returns to the state in which it called us.
            unsafe { cuCtxSetCurrent(previous) }.ok();
        }
    }
}
