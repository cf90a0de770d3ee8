//! Queues of work.

use bytemuck::Pod;

use super::owned::{Owned, keep, raw_handle};
use super::{
    CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, CUdeviceptr, CUstream, CUstream_flags, Context,
    DeviceBuffer, Event, Pending, PinnedBuffer, cuEventRecord, cuMemcpyDtoDAsync_v2,
    cuMemcpyDtoHAsync_v2, cuMemcpyHtoDAsync_v2, cuStreamDestroy_v2, cuStreamQuery,
    cuStreamSynchronize, cuStreamWaitEvent, ffi,
};
use crate::{Error, Result};

/// A queue of copies and kernels, which the GPU runs in order while the host goes on.
///
/// Two streams run side by side. If they touch the same device memory, order them with an
/// [`Event`], or else the values there are unspecified.
///
/// Its copies refuse a [`DeviceBuffer`] of another context, whose drop would not wait for them.
#[derive(Debug)]
pub struct Stream {
    owned: Owned<CUstream>,
}

impl Stream {
    /// A stream that keeps in order with the default stream, and so with a [`DeviceBuffer`]'s own
    /// methods.
    #[inline]
    pub fn new(context: &Context) -> Result<Self> {
        Self::with_flags(context, CUstream_flags::CU_STREAM_DEFAULT, 0)
    }

    /// A stream with flags and a priority, where lower numbers go first. With
    /// `CU_STREAM_NON_BLOCKING`, it does not keep in order with the default stream.
    #[inline]
    pub fn with_flags(context: &Context, flags: CUstream_flags, priority: i32) -> Result<Self> {
        // SAFETY: the context is current, and the new stream is ours.
        context.run(|| unsafe {
            Ok(Self::from_raw(context, ffi::cuStreamCreateWithPriority(flags.0, priority)?))
        })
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
        Self { owned: unsafe { Owned::new(context, raw, cuStreamDestroy_v2) } }
    }

    /// Uses a stream that something else owns, such as PyTorch. It is not destroyed on drop.
    ///
    /// # Safety
    /// `raw` must belong to `context`, and stay live for as long as the result.
    #[inline]
    pub unsafe fn borrow_raw(context: &Context, raw: CUstream) -> Self {
        // SAFETY: the caller vouches for it, and it is never released.
        Self { owned: unsafe { Owned::new(context, raw, keep) } }
    }

    raw_handle!(CUstream);

    /// Makes a call on this stream.
    #[inline]
    pub(super) fn call<T>(&self, call: impl Fn(CUstream) -> Result<T>) -> Result<T> {
        let raw = self.as_raw();
        // The default streams' handles are small numbers that mean "of the current context".
        if raw <= CU_STREAM_PER_THREAD {
            self.context().run(move || call(raw))
        } else {
            self.context().try_run(move || call(raw))
        }
    }

    /// The address of `count` elements at `offset`, if freeing `buffer` would wait for this stream.
    fn reach<T: Pod>(
        &self,
        buffer: &DeviceBuffer<T>,
        offset: usize,
        count: usize,
    ) -> Result<CUdeviceptr> {
        if buffer.context() != self.context() {
            return Err(Error::invalid_argument(
                "the buffer and the stream are in different contexts",
            ));
        }
        buffer.address(offset, count)
    }

    /// Waits for all work queued so far.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call(|stream| unsafe { cuStreamSynchronize(stream) })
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
        // SAFETY: both handles are live.
        self.call(|stream| unsafe { cuEventRecord(event.as_raw(), stream) })
    }

    /// Holds later work back until `event` is done. The host does not wait.
    #[inline]
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are live.
        self.call(|stream| unsafe { cuStreamWaitEvent(stream, event.as_raw(), 0) })
    }

    /// Queues a copy of all of `from` over the elements of `to` from `offset` on.
    pub fn copy<T: Pod>(
        &self,
        from: &DeviceBuffer<T>,
        to: &mut DeviceBuffer<T>,
        offset: usize,
    ) -> Result<()> {
        let (len, size) = (from.len(), from.len() * size_of::<T>());
        let (from, to) = (self.reach(from, 0, len)?, self.reach(to, offset, len)?);
        // SAFETY: both ranges are in their buffers, and freeing either waits for the device.
        self.call(|stream| unsafe { cuMemcpyDtoDAsync_v2(to, from, size, stream) })
    }

    /// Queues a copy of all of `from` over the elements of `to` from `offset` on. The result holds
    /// `from` until the copy is done.
    pub fn upload<T: Pod>(
        &self,
        from: PinnedBuffer<T>,
        to: &mut DeviceBuffer<T>,
        offset: usize,
    ) -> Result<Pending<PinnedBuffer<T>>> {
        let address = self.reach(to, offset, from.len())?;
        Pending::queue(self, from, |from| {
            // SAFETY: both ranges are in their buffers. `Pending` keeps the host's alive and
            // untouched, and freeing the device's waits.
            self.call(|stream| unsafe {
                cuMemcpyHtoDAsync_v2(address, from.as_raw().cast(), size_of_val(&from[..]), stream)
            })
        })
    }

    /// Queues a copy that fills `to` with the elements of `from` from `offset` on. The result holds
    /// `to` until the copy is done.
    pub fn download<T: Pod>(
        &self,
        from: &DeviceBuffer<T>,
        offset: usize,
        to: PinnedBuffer<T>,
    ) -> Result<Pending<PinnedBuffer<T>>> {
        let (address, size) = (self.reach(from, offset, to.len())?, size_of_val(&to[..]));
        Pending::queue(self, to, |to| {
            // SAFETY: as in `upload`; and any bytes are a valid `T`.
            self.call(|stream| unsafe {
                cuMemcpyDtoHAsync_v2(to.as_raw().cast(), address, size, stream)
            })
        })
    }
}
