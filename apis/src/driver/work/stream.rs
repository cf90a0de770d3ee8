//! Queues of work.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::marks::Marks;
use super::{Event, Site};
use crate::driver::Context;
#[cfg(feature = "extras")]
use crate::driver::GreenContext;
use crate::driver::generated::*;
use crate::driver::memory::Lists;
use crate::driver::ownership::{Capture, guard, thread, unique_number};
use crate::driver::recording::recorder;
use crate::handle::Handle;
use crate::{Result, cuda_api};

/// A queue of copies and kernels, which the GPU runs in order while the host goes on. Clones share it.
///
/// Two streams run side by side. A buffer from [`alloc`](Self::alloc) orders its uses on them by
/// itself. If they touch any other device memory, order them with an [`Event`], or else the values
/// there are unspecified.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(context: &Context) -> cuda_api::Result<()> {
/// let stream = context.stream()?;
/// let mut ones = stream.alloc::<f32>(1 << 20)?;
/// stream.fill(&mut ones, 1.0)?;
/// stream.synchronize()?;
/// # Ok(())
/// # }
/// ```
pub struct Stream {
    pub(in crate::driver) inner: Arc<Inner>,
    /// Whether this is what `borrow_raw` returned, beyond which the handle may be dead.
    is_lease: bool,
}

pub(in crate::driver) struct Inner {
    pub(super) handle: StreamHandle,
    /// No other stream has it, though one may get the same handle.
    pub(in crate::driver) id: u64,
    /// Whether it is one stream that lives as long as we hold it.
    pub(in crate::driver) is_owned: bool,
    /// Whether it may keep in order with the default stream. Of a foreign one, we assume so.
    pub(super) is_blocking: bool,
    /// Whether the handle has passed to its owner, who may have destroyed it.
    pub(super) is_retired: AtomicBool,
    /// Whether other code knows the handle, and so may capture it behind our back.
    pub(super) is_exposed: AtomicBool,
    pub(in crate::driver) lists: Lists,
    pub(in crate::driver) marks: Marks,
}

#[cuda_api(
    handle = CUstream,
    parent = Site,
    shared,
    unsafe(destroy = cuStreamDestroy_v2, never_waits, Send, Sync)
)]
pub(in crate::driver) struct StreamHandle;

#[cuda_api]
impl StreamHandle {
    #[unsafe(call(cuStreamCreateWithPriority(out, flags.0, priority)))]
    fn new(#[parent] site: &Site, flags: CUstream_flags, priority: i32) -> Result<Self>;

    #[unsafe(call(cuStreamGetPriority(self, out)))]
    fn priority(&self) -> Result<i32>;
}

#[cuda_api]
impl Context {
    /// A new stream that does not wait for the default stream, nor hold it up.
    #[inline]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(0)
    }

    /// Like [`stream`](Self::stream), with a priority. Lower numbers go first, and one outside
    /// [`stream_priorities`](Self::stream_priorities) counts as the nearest inside.
    #[inline]
    pub fn stream_with_priority(&self, priority: i32) -> Result<Stream> {
        Stream::with_flags(self, CUstream_flags::CU_STREAM_NON_BLOCKING, priority)
    }

    /// The priorities that a stream can have, from the most urgent to the usual one.
    #[inline]
    pub fn stream_priorities(&self) -> Result<std::ops::RangeInclusive<i32>> {
        self.priority_limits().map(|(usual, urgent)| urgent..=usual)
    }

    #[unsafe(call(cuCtxGetStreamPriorityRange(out, out)))]
    fn priority_limits(&self) -> Result<(i32, i32)>;

    /// The calling thread's own default stream. On each thread, the same value means another stream.
    #[inline]
    pub fn per_thread_stream(&self) -> Stream {
        // SAFETY: every context has it for life.
        unsafe { Stream::borrow_raw(self, CU_STREAM_PER_THREAD) }
    }
}

impl Stream {
    /// A stream that keeps in order with the default stream, and so with a [`DeviceBuffer`](crate::driver::DeviceBuffer)'s own
    /// methods. Prefer [`Context::stream`], which does not wait for the default stream's work.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        Self::with_flags(context, CUstream_flags::CU_STREAM_DEFAULT, 0)
    }

    /// A stream with flags and a priority, where lower numbers go first. With
    /// `CU_STREAM_NON_BLOCKING`, it does not keep in order with the default stream.
    pub fn with_flags(context: &Context, flags: CUstream_flags, priority: i32) -> Result<Self> {
        Ok(Self::of(Arc::new(Inner::made(
            StreamHandle::new(&Site::whole(context), flags, priority)?,
            flags,
        ))))
    }

    /// `handle` must be new and non-blocking.
    #[cfg(feature = "extras")]
    pub(in crate::driver) fn on_share(handle: StreamHandle) -> Self {
        Self::of(Arc::new(Inner::made(handle, CUstream_flags::CU_STREAM_NON_BLOCKING)))
    }

    /// The share of the GPU that it runs on, if it came from one.
    #[cfg(feature = "extras")]
    #[inline]
    pub fn green_context(&self) -> Option<&GreenContext> {
        self.inner.handle.parent().share.as_ref()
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
    pub unsafe fn from_raw(context: &Context, raw: CUstream) -> Self {
        // SAFETY: the caller vouches for it.
        let handle = unsafe { StreamHandle::from_raw(&Site::whole(context), raw) };
        Self::of(Arc::new(Inner::new(handle, raw > CU_STREAM_PER_THREAD)))
    }

    /// Uses a stream that something else owns, such as PyTorch. It is not destroyed on drop.
    ///
    /// Dropping the result retires its clones, whose calls then fail, and waits for those in progress.
    ///
    /// # Safety
    /// `raw` must belong to `context`. It must stay live for as long as the result, and until each derived
    /// handle whose parent it is has been destroyed, which may be put off past that handle's drop.
    /// The drop cannot wait in a callback, in a `tracing` subscriber during a recording, or while a
    /// clone is being captured. `raw` must then also outlast other threads' calls on its clones, and on
    /// buffers that were used on it.
    pub unsafe fn borrow_raw(context: &Context, raw: CUstream) -> Self {
        // SAFETY: the caller vouches for it, and the drop keeps clones from using it any longer.
        let handle = unsafe { StreamHandle::borrow_raw(&Site::whole(context), raw) };
        Self { inner: Arc::new(Inner::new(handle, false)), is_lease: true }
    }

    #[inline]
    pub(in crate::driver) fn of(inner: Arc<Inner>) -> Self {
        Self { inner, is_lease: false }
    }

    /// The handle, for the C API. Taking it makes this thread's [recording](crate::driver::RecordedGraph)
    /// fail, or in an unchecked one gives the handle on which this stream's work is recorded.
    ///
    /// # Panics
    /// If the stream is retired, since the handle may then be dead.
    #[inline]
    #[track_caller]
    pub fn as_raw(&self) -> CUstream {
        assert!(!self.is_retired(), "the stream is retired");
        let trusted = recorder::forbid_unless_trusted("work on a stream's `as_raw`");
        match trusted.and_then(|()| self.target()) {
            Ok(target) => target.expose(),
            Err(_) => self.expose(),
        }
    }

    #[inline]
    fn expose(&self) -> CUstream {
        if !self.inner.is_exposed.load(Relaxed) {
            self.inner.is_exposed.store(true, Relaxed);
        }
        self.raw()
    }

    /// The handle, for a call that begins no capture.
    #[inline]
    pub(crate) fn raw(&self) -> CUstream {
        self.inner.handle.as_raw()
    }

    /// Gives up the handle without releasing it. It lasts only as long as its context does.
    ///
    /// This retires the stream's clones, whose calls then fail. It waits for those in progress.
    ///
    /// # Panics
    /// If it was retired already, is the parent of a derived handle, or may still be in use by a
    /// clone. That is so if this thread cannot wait, because it is capturing the stream, in a call on
    /// it or in a callback, and if another thread's capture keeps it past the capture timeout.
    #[track_caller]
    pub fn into_raw(self) -> CUstream {
        assert!(
            self.inner.handle.handle.is_last(),
            "a handle that lives on the stream still needs it"
        );
        assert!(self.retire(), "the stream is retired, or a clone may still be using it");
        #[cfg(feature = "extras")]
        self.green_context().into_iter().for_each(GreenContext::give_up);
        self.inner.handle.handle.give_up()
    }

    /// Keeps clones and buffers from the handle, and says whether it is now the caller's alone.
    fn retire(&self) -> bool {
        if self.raw() <= CU_STREAM_PER_THREAD {
            return true;
        }
        if self.inner.is_retired.swap(true, SeqCst) {
            return false;
        }
        self.inner.lists.close(self.context());
        Arc::strong_count(&self.inner) == 1 || self.wait_for_calls()
    }

    /// A claim is what waits for the calls that have passed the guard.
    fn wait_for_calls(&self) -> bool {
        let key = self.key();
        let (Ok(_capture), false) = (Capture::begin(), guard::is_inside(key)) else { return false };
        while guard::captures_of(key).is_empty() {
            if Capture::claim(&[key]).is_ok() {
                return true;
            }
        }
        !Capture::involves(key) && Capture::claim(&[key]).is_ok()
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.inner.handle.parent().context
    }

    /// Its priority. Lower numbers go first.
    #[inline]
    pub fn priority(&self) -> Result<i32> {
        let _announced = self.enter()?;
        self.inner.handle.priority()
    }

    /// Whether it is being captured, by any thread, or this thread is recording. This does not wait.
    pub fn is_capturing(&self) -> Result<bool> {
        thread::may_call()?;
        if recorder::is_active() {
            return Ok(true);
        }
        match guard::try_enter(self.key()) {
            Some(_announced) => self.ensure_live().and_then(|()| self.ask_if_captured()),
            // Captures of blocking streams claim the default stream, which is never captured itself.
            None => Ok(self.raw() > CU_STREAM_LEGACY),
        }
    }

    /// Waits for all work queued so far.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        recorder::forbid("a graph cannot hold a wait for a stream")?;
        // SAFETY: the stream is live.
        self.call(|stream| unsafe { cuStreamSynchronize(stream) })?;
        self.context().releases().catch_up_if_harmless();
        Ok(())
    }

    /// Whether all work queued so far has finished. This does not wait.
    #[inline]
    pub fn is_done(&self) -> Result<bool> {
        recorder::forbid("a graph cannot hold a question about a stream")?;
        // SAFETY: the stream is live.
        Ok(self.call(|stream| unsafe { cuStreamQuery(stream) })?.is_success())
    }

    /// Sets `event` to the end of the work queued so far.
    #[inline]
    pub fn record(&self, event: &Event) -> Result<()> {
        if recorder::is_active() {
            return recorder::record_event(self, event);
        }
        if Capture::involves(self.key()) {
            Capture::claim(&[event.key()])?;
        }
        let _announced = self.enter_with(event.key())?;
        self.record_unguarded(event)
    }

    /// Holds later work back until `event` is done. The host does not wait.
    #[inline]
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if recorder::is_active() {
            return recorder::wait_for_event(self, event);
        }
        // Waiting for a captured event is how a stream joins a capture.
        if Capture::involves(event.key()) {
            self.claim()?;
        }
        let _announced = self.enter_with(event.key())?;
        self.wait_for_unguarded(event)
    }
}

impl Inner {
    /// For a stream that we have just made.
    fn made(handle: StreamHandle, flags: CUstream_flags) -> Self {
        let mut inner = Self::new(handle, true);
        inner.is_blocking = !flags.contains(CUstream_flags::CU_STREAM_NON_BLOCKING);
        inner.is_exposed = false.into();
        inner
    }

    fn new(handle: StreamHandle, is_owned: bool) -> Self {
        Self {
            handle,
            id: unique_number(),
            is_owned,
            is_blocking: true,
            is_retired: false.into(),
            is_exposed: true.into(),
            lists: Lists::default(),
            marks: Marks::default(),
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.lists.free_with(&self.handle);
    }
}

impl Clone for Stream {
    #[inline]
    fn clone(&self) -> Self {
        Self::of(Arc::clone(&self.inner))
    }
}

impl Drop for Stream {
    #[inline]
    fn drop(&mut self) {
        if self.is_lease {
            self.retire();
        }
    }
}

/// Clones are equal, and so are two values that stand for the same default stream.
impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let is_default = self.raw() <= CU_STREAM_PER_THREAD;
        self.inner.id == other.inner.id
            || (is_default && self.raw() == other.raw() && self.context() == other.context())
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stream").field(&self.raw()).finish()
    }
}
