//! Contexts, and making one current on whichever thread is calling.

use std::sync::Arc;

use super::{
    CUcontext, CUdevice, CUresult, Device, cuCtxSetCurrent, cuCtxSynchronize,
    cuDevicePrimaryCtxRelease_v2, ffi,
};
use crate::{Error, Result};

/// A GPU's address space, in which all other objects live. Each of them keeps it alive.
///
/// Clones share one context. It works from any thread: every method here and on those objects
/// makes it current as needed. A thread that had another context gets that back afterwards, and a
/// thread that had none keeps this one.
#[derive(Clone, Debug)]
pub struct Context(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    raw: CUcontext,
    /// The device whose primary context this holds a reference to.
    retained: Option<CUdevice>,
}

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for Inner {}
// SAFETY: as above.
unsafe impl Sync for Inner {}

impl Context {
    /// The device's primary context: the one that the CUDA runtime, PyTorch and cudarc use too.
    #[inline]
    pub fn primary(device: Device) -> Result<Self> {
        let raw = ffi::cuDevicePrimaryCtxRetain(device.as_raw())?;
        Ok(Self(Arc::new(Inner { raw, retained: Some(device.as_raw()) })))
    }

    /// Uses a context that something else owns. It is not destroyed on drop.
    ///
    /// # Safety
    /// `raw` must stay live for as long as the result, its clones and the objects made in it.
    #[inline]
    pub unsafe fn borrow_raw(raw: CUcontext) -> Self {
        Self(Arc::new(Inner { raw, retained: None }))
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> CUcontext {
        self.0.raw
    }

    /// Runs `work` with this context current, as most of the C API needs.
    #[inline]
    pub fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let previous = ffi::cuCtxGetCurrent()?;
        let _restore = if previous == self.as_raw() { None } else { Some(self.replace(previous)?) };
        work()
    }

    #[cold]
    #[inline]
    fn replace(&self, previous: CUcontext) -> Result<Restore> {
        // SAFETY: `self` keeps the context live.
        unsafe { cuCtxSetCurrent(self.as_raw()) }.map(|()| Restore(previous))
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

    /// Its GPU.
    #[inline]
    pub fn device(&self) -> Result<Device> {
        // SAFETY: the context is current, and the handle comes from the driver.
        self.run(|| unsafe { ffi::cuCtxGetDevice().map(|raw| Device::from_raw(raw)) })
    }

    /// Waits for all work in the context.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the context is current.
        self.run(|| unsafe { cuCtxSynchronize() })
    }

    /// The bytes of device memory that are free.
    #[inline]
    pub fn free_memory(&self) -> Result<usize> {
        // SAFETY: the context is current.
        self.run(|| unsafe { ffi::cuMemGetInfo_v2() }).map(|(free, _total)| free)
    }
}

impl PartialEq for Context {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_raw() == other.as_raw()
    }
}

impl Eq for Context {}

impl Drop for Inner {
    #[inline]
    fn drop(&mut self) {
        if let Some(device) = self.retained {
            // SAFETY: this gives back the reference that `primary` took.
            unsafe { cuDevicePrimaryCtxRelease_v2(device) }.ok();
        }
    }
}

/// Gives the thread its former context back, also while unwinding.
struct Restore(CUcontext);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the thread returns to the state in which it called us.
            unsafe { cuCtxSetCurrent(self.0) }.ok();
        }
    }
}
