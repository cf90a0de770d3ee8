//! Waits that something's safety depends on.

use super::doubles;
use crate::Result;
use crate::driver::{CUstreamCaptureMode, cuThreadExchangeStreamCaptureMode};

/// How often a wait is tried. A device that has failed for good needs no waiting for.
const ATTEMPTS: usize = 8;

/// Makes `wait` even though some thread is capturing, and again if it fails.
pub(in crate::driver) fn insist(mut wait: impl FnMut() -> Result<()>) -> Result<()> {
    let mut attempt = || {
        let _relaxed = Relaxed::new();
        wait()
    };
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(error) if !error.is_sticky() => {}
            result => return result,
        }
    }
    attempt()
}

/// Keeps this thread's waits from ending a capture, until it is dropped.
pub(crate) struct Relaxed(CUstreamCaptureMode);

impl Relaxed {
    /// Without one, a wait may still succeed, and its own error says more.
    pub(in crate::driver) fn new() -> Option<Self> {
        exchange(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED).map(Self)
    }

    /// Like [`new`](Self::new), only if this thread is capturing.
    #[cfg(all(feature = "cufile", unix))]
    #[inline]
    pub(crate) fn in_a_capture() -> Option<Self> {
        super::thread::capture().and_then(|_| Self::new())
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        exchange(self.0);
    }
}

/// Sets this thread's mode, and gives the former one if that worked.
fn exchange(mut mode: CUstreamCaptureMode) -> Option<CUstreamCaptureMode> {
    // SAFETY: the pointer is valid.
    let call = || unsafe { cuThreadExchangeStreamCaptureMode(&raw mut mode) }.map(|()| Some(mode));
    doubles::unseen(call).ok()?
}
