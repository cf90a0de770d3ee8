//! Queues of work.

use super::Event;
use crate::__private::Lineage;
use crate::driver::Context;
use crate::driver::generated::*;
use crate::driver::ownership::guard::{self, Key, Subject};
use crate::driver::ownership::{Announcement, Capture, thread};
use crate::handle::{Argument, Call, Handle, Parent};
use crate::{Error, Result, cuda_api};

/// A queue of copies and kernels, which the GPU runs in order while the host goes on.
///
/// Two streams run side by side. If they touch the same device memory, order them with an
/// [`Event`], or else the values there are unspecified.
///
/// Its copies refuse a [`DeviceBuffer`](crate::driver::DeviceBuffer) of another context, whose drop would not wait for them.
#[derive(Debug)]
pub struct Stream {
    handle: StreamHandle,
    /// Whether it may keep in order with the default stream. Of a foreign one, we assume so.
    is_blocking: bool,
}

#[cuda_api(handle = CUstream, parent = Context, unsafe(destroy = cuStreamDestroy_v2, never_waits, Send, Sync))]
struct StreamHandle;

#[cuda_api]
impl StreamHandle {
    #[unsafe(call(cuStreamCreateWithPriority(out, flags.0, priority)))]
    fn new(#[parent] context: &Context, flags: CUstream_flags, priority: i32) -> Result<Self>;
}

impl Stream {
    /// A stream that keeps in order with the default stream, and so with a [`DeviceBuffer`](crate::driver::DeviceBuffer)'s own
    /// methods.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        Self::with_flags(context, CUstream_flags::CU_STREAM_DEFAULT, 0)
    }

    /// A stream with flags and a priority, where lower numbers go first. With
    /// `CU_STREAM_NON_BLOCKING`, it does not keep in order with the default stream.
    #[inline]
    pub fn with_flags(context: &Context, flags: CUstream_flags, priority: i32) -> Result<Self> {
        let is_blocking = !flags.contains(CUstream_flags::CU_STREAM_NON_BLOCKING);
        Ok(Self { handle: StreamHandle::new(context, flags, priority)?, is_blocking })
    }

    /// The context's default stream, which CUDA calls the legacy stream.
    #[inline]
    pub fn legacy(context: &Context) -> Self {
        // SAFETY: every context has it for life.
        unsafe { Self::borrow_raw(context, CU_STREAM_LEGACY) }
    }

    /// Adopts a stream, which will be destroyed on drop.
    ///
    /// # Safety
    /// `raw` must be live, belong to `context`, and be destroyed by nothing else.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: CUstream) -> Self {
        // SAFETY: the caller vouches for it.
        Self { handle: unsafe { StreamHandle::from_raw(context, raw) }, is_blocking: true }
    }

    /// Uses a stream that something else owns, such as PyTorch. It is not destroyed on drop.
    ///
    /// # Safety
    /// `raw` must belong to `context`, and stay live for as long as the result.
    #[inline]
    pub unsafe fn borrow_raw(context: &Context, raw: CUstream) -> Self {
        // SAFETY: the caller vouches for it.
        Self { handle: unsafe { StreamHandle::borrow_raw(context, raw) }, is_blocking: true }
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> CUstream {
        self.handle.as_raw()
    }

    /// Gives up the handle without releasing it. It lasts only as long as its context does.
    #[inline]
    pub fn into_raw(self) -> CUstream {
        self.handle.into_raw()
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.handle.parent()
    }

    /// What stands for it in the guard. Two values with the same handle have the same key.
    #[inline]
    fn key(&self) -> Key {
        match self.as_raw() {
            raw if raw <= CU_STREAM_LEGACY => self.context().releases().default_stream_key(),
            raw if raw == CU_STREAM_PER_THREAD => {
                Key { address: thread::address(), subject: Subject::Stream }
            }
            raw => Key::of(raw, Subject::Stream),
        }
    }

    /// Makes it part of this thread's capture, as far as other threads are concerned.
    pub(super) fn claim(&self) -> Result<()> {
        let releases = self.context().releases();
        let keys = [self.key(), releases.context_key(), releases.default_stream_key()];
        Capture::claim(if self.is_blocking { &keys } else { &keys[..2] })?;
        // Other threads' drops are queued from now on.
        let context = self.context().clone();
        thread::after_capture(move || context.releases().catch_up_if_harmless());
        Ok(())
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

    /// Waits for other threads' captures of it, and keeps them off it until the result is dropped.
    #[inline]
    pub(super) fn enter(&self) -> Result<Announcement> {
        guard::enter(self.key(), self.key())
    }

    /// Makes a call on this stream.
    #[inline]
    pub(super) fn call<T>(&self, call: impl Fn(CUstream) -> Result<T>) -> Result<T> {
        let _announced = self.enter()?;
        self.in_context(call)
    }

    /// Like [`enter`](Self::enter), but fails with `reason` if what is queued now would go into a graph.
    #[inline]
    pub(in crate::driver) fn enter_uncaptured(&self, reason: &str) -> Result<Announcement> {
        let announced = self.enter()?;
        let mut status = CUstreamCaptureStatus::default();
        let output = &raw mut status;
        // SAFETY: the stream and the output are live.
        self.in_context(|stream| unsafe { cuStreamIsCapturing(stream, output) })?;
        match status {
            CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE => Ok(announced),
            _ => Err(Error::invalid_argument(reason)),
        }
    }

    /// Like [`call`](Self::call), for a caller that has passed the guard.
    #[inline]
    pub(in crate::driver) fn in_context<T>(
        &self,
        call: impl Fn(CUstream) -> Result<T>,
    ) -> Result<T> {
        let raw = self.as_raw();
        // The default streams' handles are small numbers that mean "of the current context".
        if raw <= CU_STREAM_PER_THREAD {
            self.context().run(move || call(raw))
        } else {
            self.context().try_run(move || call(raw))
        }
    }

    /// Waits for all work queued so far.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call(|stream| unsafe { cuStreamSynchronize(stream) })?;
        self.context().releases().catch_up_if_harmless();
        Ok(())
    }

    /// Whether all work queued so far has finished. This does not wait.
    #[inline]
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        Ok(self.call(|stream| unsafe { cuStreamQuery(stream) })?.is_success())
    }

    /// Sets `event` to the end of the work queued so far.
    #[inline]
    pub fn record(&self, event: &Event) -> Result<()> {
        if Capture::involves(self.key()) {
            Capture::claim(&[event.key()])?;
        }
        let _announced = guard::enter(self.key(), event.key())?;
        // SAFETY: both handles are live.
        self.in_context(|stream| unsafe { cuEventRecord(event.as_raw(), stream) })
    }

    /// Holds later work back until `event` is done. The host does not wait.
    #[inline]
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // Waiting for a captured event is how a stream joins a capture.
        if Capture::involves(event.key()) {
            self.claim()?;
        }
        let _announced = guard::enter(self.key(), event.key())?;
        // SAFETY: both handles are live.
        self.in_context(|stream| unsafe { cuStreamWaitEvent(stream, event.as_raw(), 0) })
    }
}

impl Parent for Stream {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        let _announced = self.enter()?;
        self.context().run(call)
    }

    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.context().__enter_alone(call)
    }

    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        call.or_stream(self).or_context(self.context())
    }

    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        self.handle.__lineage(lineage);
    }
}

// SAFETY: the stream is borrowed.
unsafe impl Argument<CUstream> for &Stream {
    #[inline]
    fn pass(self, call: Call<'_>) -> Result<(CUstream, impl Sized)> {
        if call.context::<Context>().is_some_and(|context| context != self.context()) {
            return Err(call.refuse("is in another context"));
        }
        Ok((self.as_raw(), (self.enter()?, self.context().make_current_for_now()?)))
    }
}
