//! How a call gets onto a stream: past other threads' captures, and into its context.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::{Event, Stream};
use crate::__private::Lineage;
use crate::driver::Context;
use crate::driver::generated::*;
use crate::driver::ownership::guard::{self, Key, Subject};
use crate::driver::ownership::{Announcement, Capture, doubles, thread};
use crate::driver::recording::recorder;
use crate::handle::{Argument, Call, Parent};
use crate::{Error, Result};

impl Stream {
    /// What stands for it in the guard. Two values with the same handle have the same key.
    #[inline]
    pub(super) fn key(&self) -> Key {
        match self.raw() {
            raw if raw <= CU_STREAM_LEGACY => self.context().releases().default_stream_key(),
            raw if raw == CU_STREAM_PER_THREAD => {
                Key { address: thread::address(), subject: Subject::Stream }
            }
            raw => Key::of(raw, Subject::Stream),
        }
    }

    /// Makes it part of this thread's capture, as far as other threads are concerned.
    pub(in crate::driver) fn claim(&self) -> Result<()> {
        #[cfg(feature = "extras")]
        if self.green_context().is_some() {
            let problem = "`Graph::capture` cannot keep a green context: use `RecordedGraph`";
            return Err(Error::invalid_argument(problem));
        }
        self.claim_unchecked()
    }

    /// A private stream on the same multiprocessors, which this thread's recording has claimed.
    pub(in crate::driver) fn stand_in_for_recording(&self) -> Result<Self> {
        #[cfg(feature = "extras")]
        let stream =
            self.green_context().map_or_else(|| self.context().stream(), |it| it.stream())?;
        #[cfg(not(feature = "extras"))]
        let stream = self.context().stream()?;
        stream.claim_unchecked().map(|()| stream)
    }

    /// The context that a graph's node for its work belongs to.
    pub(in crate::driver) fn context_for_nodes(&self) -> Result<CUcontext> {
        #[cfg(feature = "extras")]
        if let Some(share) = self.green_context() {
            return share.as_context();
        }
        Ok(self.context().as_raw())
    }

    fn claim_unchecked(&self) -> Result<()> {
        let releases = self.context().releases();
        let keys = [self.key(), releases.context_key(), releases.default_stream_key()];
        let claim = || {
            Capture::claim(if self.inner.is_blocking { &keys } else { &keys[..2] })?;
            // Other threads' drops are queued from now on.
            let context = self.context().clone();
            thread::after_capture(move || context.releases().catch_up_if_harmless());
            self.ensure_live()
        };
        // Other captures may have claimed the default stream too, and the driver will refuse this one.
        if Capture::involves(self.key()) || self.is_legacy() {
            claim()
        } else {
            self.mark_before_capture(claim)
        }
    }

    /// Claims what joins this thread's capture if a call records `event` here, or waits for it.
    pub(super) fn meet_in_capture(&self, event: &Event) -> Result<()> {
        if Capture::involves(self.key()) {
            Capture::claim(&[event.key()])
        } else if Capture::involves(event.key()) {
            self.claim()
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(in crate::driver) fn is_legacy(&self) -> bool {
        self.raw() <= CU_STREAM_LEGACY
    }

    #[inline]
    pub(in crate::driver) fn is_retired(&self) -> bool {
        self.inner.is_retired.load(SeqCst)
    }

    #[inline]
    pub(in crate::driver) fn ensure_live(&self) -> Result<()> {
        if self.is_retired() { Err(retired()) } else { Ok(()) }
    }

    /// Waits for other threads' captures of it, and keeps them off it until the result is dropped.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Announcement> {
        self.enter_with(self.key())
    }

    /// [`enter`](Self::enter), for a call that also touches `other`.
    #[inline(always)]
    pub(in crate::driver) fn enter_with(&self, other: Key) -> Result<Announcement> {
        let announced = guard::enter(self.key(), other)?;
        self.ensure_live().map(|()| announced)
    }

    /// Like [`enter`](Self::enter), but fails with `reason` if what is queued now would go into a graph.
    #[inline]
    pub(in crate::driver) fn enter_uncaptured(&self, reason: &str) -> Result<Announcement> {
        recorder::forbid(reason)?;
        let announced = self.enter()?;
        if self.ask_if_captured()? { Err(Error::invalid_argument(reason)) } else { Ok(announced) }
    }

    /// Enters it for housekeeping, which never waits: only if it is live and not being captured.
    pub(in crate::driver) fn try_enter(&self) -> Option<Announcement> {
        guard::try_enter(self.key()).filter(|_| self.is_running())
    }

    /// Whether it is known to be live and not being captured, for a caller that has passed the guard.
    pub(super) fn is_running(&self) -> bool {
        !self.is_retired() && !self.is_captured().unwrap_or(true)
    }

    /// Whether what is queued now would go into a graph, for a caller that has passed the guard.
    pub(in crate::driver) fn is_captured(&self) -> Result<bool> {
        // A claim outlasts a capture that is nested in another.
        Ok((Capture::involves(self.key()) || self.is_exposed()) && self.ask_if_captured()?)
    }

    #[inline]
    pub(in crate::driver) fn is_exposed(&self) -> bool {
        self.inner.is_exposed.load(Relaxed)
    }

    #[inline]
    pub(super) fn ask_if_captured(&self) -> Result<bool> {
        let mut status = CUstreamCaptureStatus::default();
        let output = &raw mut status;
        // SAFETY: the stream and the output are live.
        self.in_context(|stream| unsafe { cuStreamIsCapturing(stream, output) })?;
        Ok(status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    /// Makes a call on this stream.
    #[inline]
    pub(in crate::driver) fn call<T>(&self, call: impl Fn(CUstream) -> Result<T>) -> Result<T> {
        let _announced = self.enter()?;
        self.in_context(call)
    }

    /// Like [`call`](Self::call), for a caller that has passed the guard.
    #[inline]
    pub(in crate::driver) fn in_context<T>(
        &self,
        call: impl Fn(CUstream) -> Result<T>,
    ) -> Result<T> {
        let raw = self.raw();
        // The default streams' handles are small numbers that mean "of the current context".
        if raw <= CU_STREAM_PER_THREAD {
            self.context().run(move || call(raw))
        } else {
            self.context().try_run(move || call(raw))
        }
    }

    /// Like [`in_context`](Self::in_context), for a copy. With no current context, the driver calls one
    /// that spans two mappings an invalid value, as that of a growable buffer can.
    #[inline]
    pub(in crate::driver) fn with_context_current<T>(
        &self,
        call: impl Fn(CUstream) -> Result<T>,
    ) -> Result<T> {
        match doubles::watch_copies() {
            true => self.in_context(call),
            false => self.context().run(|| call(self.raw())),
        }
    }

    #[inline]
    pub(in crate::driver) fn record_unguarded(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        self.in_context(|stream| unsafe { cuEventRecord(event.as_raw(), stream) })
    }

    #[inline]
    pub(in crate::driver) fn wait_for_unguarded(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        self.in_context(|stream| unsafe { cuStreamWaitEvent(stream, event.as_raw(), 0) })
    }

    #[inline]
    pub(crate) fn synchronize_unguarded(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.in_context(|stream| unsafe { cuStreamSynchronize(stream) })
    }
}

#[cold]
fn retired() -> Error {
    Error::invalid_argument(
        "the stream is retired: `into_raw` gave it up, or the result of `borrow_raw` was dropped",
    )
}

impl Parent for Stream {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        recorder::forbid_unless_permitted(self, "a C function")?;
        let _announced = self.enter()?;
        self.context().run(call)
    }

    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.context().__enter_alone(|| Parent::enter(self, call))
    }

    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        call.or_stream(self).or_context(self.context())
    }

    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        lineage.has_stream = true;
        self.inner.handle.__lineage(lineage);
    }
}

// SAFETY: the stream is borrowed, and cannot be retired while the call is announced.
unsafe impl Argument<CUstream> for &Stream {
    #[inline]
    fn pass(self, call: Call<'_>) -> Result<(CUstream, impl Sized)> {
        if call.context::<Context>().is_some_and(|context| context != self.context()) {
            return Err(call.refuse("is in another context"));
        }
        recorder::forbid_unless_permitted(self, call.symbol().name())?;
        Ok((self.raw(), (self.enter()?, self.context().make_current_for_now()?)))
    }
}
