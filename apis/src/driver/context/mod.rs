//! Contexts.

#[cfg(all(feature = "cufile", unix))]
mod deregistration;

use std::ffi::c_void;
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, OnceLock};

use super::Device;
use super::current::{self, Afterwards, Restore};
use super::generated::*;
use super::ownership::thread::{self, Callback};
use super::ownership::{Kind, Releases, Wait, doubles, guard, lock, not_here};
use super::recording::recorder;
use crate::__private::{Lineage, Queue, Release, is_in_subscriber};
use crate::handle::{Call, Parent};
use crate::{Error, Result, cuda_api};

/// A GPU's address space, in which all other objects live. Each of them keeps it alive.
///
/// Clones share one context. It works from any thread: every method here and on those objects
/// makes it current as needed. A thread that had another context gets that back afterwards. A
/// thread that had none keeps this one if it is a primary context, which cannot be destroyed under it.
///
/// Dropping the last reference to a primary context waits for the device, whichever object held it. So does
/// dropping that to a borrowed context in which a cuFile request was queued, so keep such a context for reuse.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run() -> cuda_api::Result<()> {
/// let context = Context::primary(Device::get(0)?)?;
/// let stream = context.stream()?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    raw: CUcontext,
    is_primary: OnceLock<bool>,
    stages_pageable_memory: OnceLock<bool>,
    /// Dropped before the reference, since the last of its kind empties the queue.
    releases: ManuallyDrop<Arc<Releases>>,
    retained: Option<Retained>,
}

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for Inner {}
// SAFETY: as above.
unsafe impl Sync for Inner {}

/// A reference to a device's primary context.
struct Retained(Device);

#[cuda_api]
impl Context {
    /// The device's primary context: the one that the CUDA runtime, PyTorch and cudarc use too.
    #[inline]
    pub fn primary(device: Device) -> Result<Self> {
        let raw = device.retain_context()?;
        // SAFETY: the reference keeps it live.
        let context = unsafe { Self::new(raw, Some(Retained(device))) };
        // If a host function had the last reference, no other call was left to do this.
        context.releases().catch_up_if_harmless();
        Ok(context)
    }

    /// Uses a context that something else owns. It is not destroyed on drop.
    ///
    /// # Safety
    /// `raw` must stay live for as long as the result, its clones and the objects made in it. An
    /// object that is dropped in a host function can last until the next
    /// [`synchronize`](Self::synchronize). So can the record of its work on another context's buffer,
    /// until that context's `synchronize` after the buffer's drop. If a callback drops its last
    /// reference or a failed wait leaks one, what cuFile keeps for it lasts until cuFile's driver is closed.
    #[inline]
    pub unsafe fn borrow_raw(raw: CUcontext) -> Self {
        // SAFETY: the caller vouches for it.
        unsafe { Self::new(raw, None) }
    }

    /// # Safety
    /// `raw` must stay live for as long as the result.
    #[inline]
    unsafe fn new(raw: CUcontext, retained: Option<Retained>) -> Self {
        // SAFETY: the caller vouches for it.
        let releases = ManuallyDrop::new(unsafe { Releases::of(raw) });
        Self(Arc::new(Inner {
            raw,
            is_primary: OnceLock::new(),
            stages_pageable_memory: OnceLock::new(),
            releases,
            retained,
        }))
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> CUcontext {
        self.0.raw
    }

    /// Runs `work` with this context current, as most of the C API needs.
    #[inline]
    pub fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: `self` keeps the context live.
        unsafe { current::run(self.as_raw(), || self.afterwards(), work) }
    }

    /// Makes this context current on the calling thread for good, for code that expects it to be.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless it is a primary context. Any
    /// other could be destroyed while it is current. It also fails in a `tracing` subscriber, where it
    /// would move the interrupted call into this context.
    pub fn make_current(&self) -> Result<()> {
        if is_in_subscriber() {
            return Err(Error::invalid_argument("a subscriber cannot change the current context"));
        }
        if !self.is_primary()? {
            return Err(Error::invalid_argument(
                "only a primary context can stay current: use `run`",
            ));
        }
        // SAFETY: a primary context's handle stays valid even after its last release.
        unsafe { cuCtxSetCurrent(self.as_raw()) }
    }

    #[inline]
    pub(crate) fn is_primary(&self) -> Result<bool> {
        self.run(|| Ok(self.afterwards() == Afterwards::Keep))
    }

    /// Makes this context current until the result is dropped.
    #[inline]
    pub(super) fn make_current_for_now(&self) -> Result<Restore> {
        // SAFETY: each caller drops the result before `self`.
        unsafe { current::enter(self.as_raw(), || self.afterwards()) }
    }

    /// The owner of any other than a primary context may destroy it, and would leave the thread
    /// with a dead one. The context must be current.
    #[cold]
    #[inline]
    fn afterwards(&self) -> Afterwards {
        let ask = || doubles::unseen(|| is_primary(self.as_raw())).unwrap_or(false);
        match self.0.retained.is_some() || remembered(&self.0.is_primary, ask) {
            true => Afterwards::Keep,
            false => Afterwards::Restore,
        }
    }

    /// Like [`run`](Self::run), for a call whose handles imply the context. The driver then either
    /// ignores the current one or refuses before it does anything, so the usual case needs no check.
    #[inline]
    pub(super) fn try_run<T>(&self, call: impl Fn() -> Result<T>) -> Result<T> {
        call().or_else(|error| self.run_again(error, call))
    }

    #[cold]
    #[inline(never)]
    fn run_again<T>(&self, error: Error, call: impl FnOnce() -> Result<T>) -> Result<T> {
        match error.status() {
            Some(
                CUresult::CUDA_ERROR_INVALID_CONTEXT
                | CUresult::CUDA_ERROR_INVALID_HANDLE
                | CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED,
            ) => self.run(call),
            _ => Err(error),
        }
    }

    /// Like [`run`](Self::run), for work that uses the default stream.
    #[inline]
    pub(crate) fn run_on_default_stream<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        recorder::forbid("a graph cannot hold a call that uses the default stream")?;
        let key = self.releases().default_stream_key();
        let _announced = guard::enter(key, key)?;
        self.run(work)
    }

    /// Its GPU.
    #[unsafe(call(cuCtxGetDevice(out)))]
    pub fn device(&self) -> Result<Device>;

    /// Whether the driver copies from pageable memory before its call returns. A GPU that uses the
    /// host's page tables could read that memory later.
    pub(super) fn stages_pageable_memory(&self) -> bool {
        let direct =
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES;
        let ask =
            || self.device().and_then(|device| device.attribute(direct)).is_ok_and(|it| it == 0);
        remembered(&self.0.stages_pageable_memory, ask)
    }

    /// Waits for all work in the context, and first for other threads' captures in it. It then
    /// releases whatever could not be released when it was dropped.
    ///
    /// # Errors
    /// Besides the device's faults, [`InvalidArgument`](crate::ErrorKind::InvalidArgument) on a
    /// thread that is capturing.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        let waited = self.wait();
        self.releases().catch_up(Wait::Anything);
        waited
    }

    #[unsafe(call(cuCtxSynchronize(), synchronizes))]
    fn wait(&self) -> Result<()>;

    /// The bytes of device memory that are free.
    #[inline]
    pub fn free_memory(&self) -> Result<usize> {
        self.memory().map(|(free, _total)| free)
    }

    #[unsafe(call(cuMemGetInfo_v2(out, out)))]
    pub(super) fn memory(&self) -> Result<(usize, usize)>;

    #[unsafe(call(cuMemAlloc_v2(out, size)))]
    pub(super) fn allocate(&self, size: usize) -> Result<CUdeviceptr>;

    #[unsafe(call(cuMemHostAlloc(out, size, CU_MEMHOSTALLOC_PORTABLE)))]
    pub(super) fn allocate_pinned(&self, size: usize) -> Result<*mut c_void>;

    #[inline]
    pub(super) fn releases(&self) -> &Releases {
        &self.0.releases
    }

    /// Has `release` called with this context current, as soon as that can be. It is called again
    /// if it fails because of a callback or a capture.
    pub(super) fn release(&self, kind: Kind, release: impl FnMut() -> Result<()> + Send + 'static) {
        if kind.disturbs_own_capture && thread::capture().is_some() && Callback::current().is_none()
        {
            let context = self.clone();
            return thread::after_capture(move || context.submit(kind, release));
        }
        self.submit(kind, release);
    }

    /// Makes the releases that were put off and wait for nothing, such as those of graphs.
    #[cfg(feature = "nccl")]
    pub(crate) fn catch_up(&self) {
        self.releases().catch_up(Wait::Nothing);
    }

    fn submit(&self, kind: Kind, release: impl FnMut() -> Result<()> + Send + 'static) {
        self.releases().submit(kind, || self.afterwards(), release);
    }
}

impl Parent for Context {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.run(call)
    }

    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        recorder::forbid("a graph cannot hold a wait for the context")?;
        if thread::capture().is_some() {
            return Err(Error::invalid_argument("a capturing thread cannot wait for the context"));
        }
        let key = self.releases().context_key();
        let _announced = guard::enter(key, key)?;
        self.run(call)
    }

    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        call.or_context(self)
    }

    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        lineage.add_context(self.0.clone());
    }
}

impl Queue for Inner {
    fn submit(self: Arc<Self>, mut release: Release) {
        let (kind, key) = (Kind::of(&release), self.releases.context_key());
        Context(self).release(kind, move || {
            let alone = || guard::try_enter(key).ok_or_else(not_here);
            let _alone = kind.excludes_captures.then(alone).transpose()?;
            // SAFETY: a release is repeated only if it was refused because of its place.
            unsafe { release.run() }
        });
    }
}

/// It asks outside the cell's lock, since a tracing subscriber may come to ask the same meanwhile.
#[inline]
fn remembered(answer: &OnceLock<bool>, ask: impl FnOnce() -> bool) -> bool {
    let known: bool = answer.get().copied().unwrap_or_else(ask);
    *answer.get_or_init(|| known)
}

/// Whether the current context, which is `raw`, is its device's primary one.
#[inline]
fn is_primary(raw: CUcontext) -> Result<bool> {
    // SAFETY: a context is current.
    let device = unsafe { Device::current() }?;
    let (_flags, is_active) = device.context_state()?;
    if !is_active {
        // Retaining it would start it.
        return Ok(false);
    }
    let primary = device.retain_context()?;
    drop(Retained(device));
    Ok(primary == raw)
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.as_raw()).finish()
    }
}

impl Drop for Inner {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` is not used again.
        let releases = unsafe { ManuallyDrop::take(&mut self.releases) };
        if thread::is_free() {
            // References that callbacks left in the queue must go, or this one could not be the last.
            return releases.catch_up(Wait::Nothing);
        }
        let remains = (Arc::clone(&releases), self.retained.take());
        if Callback::current().is_none() {
            thread::after_capture(move || {
                remains.0.catch_up(Wait::Nothing);
                drop(remains);
            });
        } else if remains.1.is_some() {
            // Held until this callback has let go, since it could not empty the queue if it were last.
            static HANDOVER: Mutex<()> = Mutex::new(());
            let _handover = lock(&HANDOVER);
            // The queue keeps itself, and the context, alive until the context is used again.
            let mut remains = Some(remains);
            releases.push(Kind::PRIVATE, move || {
                drop(lock(&HANDOVER));
                drop(remains.take());
                Ok(())
            });
            drop(releases);
        }
    }
}

impl Drop for Retained {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this gives back the reference that was taken.
        unsafe { cuDevicePrimaryCtxRelease_v2(self.0.as_raw()) }.ok();
    }
}
