//! Page-locked host memory.

mod pages;
mod spares;

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, ptr, slice};

use bytemuck::Pod;

use self::pages::Pages;
pub(super) use self::spares::Spares;
use super::buffer::byte_size;
use super::{Refused, range};
use crate::Result;
use crate::driver::{Context, Event};

/// An array in page-locked host memory, which the GPU copies at full speed while the host goes
/// on: see [`Stream::try_upload`](crate::driver::Stream::try_upload). It dereferences to a slice.
///
/// Dropping one from [`Context::alloc_pinned`] does not wait. Dropping any other waits for the
/// device, as dropping a [`DeviceBuffer::zeroed`](super::DeviceBuffer::zeroed) does.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream) -> cuda_api::Result<()> {
/// let mut batch = stream.context().alloc_pinned::<f32>(1024)?;
/// batch.fill(1.0);
/// let on_gpu = stream.alloc_from(&batch)?;
/// # Ok(())
/// # }
/// ```
pub struct PinnedBuffer<T> {
    /// Parts that were split off share them, and each has elements of its own.
    pages: Arc<Pages>,
    /// Of its first element, in bytes.
    offset: usize,
    len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl Context {
    /// Allocates `len` elements of pinned memory, whose values are unspecified.
    ///
    /// Pinning takes about a millisecond, so the context keeps what is dropped for the next call.
    pub fn alloc_pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        Ok(PinnedBuffer::of(Pages::cached(self, byte_size::<T>(len)?)?, len))
    }

    /// Like [`alloc_pinned`](Self::alloc_pinned), with a copy of `values`.
    pub fn alloc_pinned_from<T: Pod>(&self, values: &[T]) -> Result<PinnedBuffer<T>> {
        let mut buffer = self.alloc_pinned(values.len())?;
        buffer.copy_from_slice(values);
        Ok(buffer)
    }
}

impl<T: Pod> PinnedBuffer<T> {
    /// Allocates `len` elements, all zero. Prefer [`Context::alloc_pinned`], which uses dropped memory
    /// again, and whose drop does not wait for the device.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        Ok(Self::of(Pages::zeroed(context, byte_size::<T>(len)?)?, len))
    }

    /// Allocates a copy of `values`. Prefer [`Context::alloc_pinned_from`], for the same reasons as
    /// with [`zeroed`](Self::zeroed).
    pub fn from_slice(context: &Context, values: &[T]) -> Result<Self> {
        let mut buffer = Self::zeroed(context, values.len())?;
        buffer.copy_from_slice(values);
        Ok(buffer)
    }

    /// Adopts an allocation, which will be freed on drop.
    ///
    /// # Safety
    /// `raw` must come from `cuMemHostAlloc` in `context`, hold `len` initialised elements, and be
    /// used and freed by nothing else.
    pub unsafe fn from_raw(context: &Context, raw: *mut T, len: usize) -> Self {
        // SAFETY: the caller vouches for it.
        Self::of(unsafe { Pages::adopt(context, raw.cast()) }, len)
    }

    fn of(pages: Pages, len: usize) -> Self {
        Self { pages: Arc::new(pages), offset: 0, len, element: PhantomData }
    }

    /// The handle, for the C API. From now on, dropping the buffer waits for the device.
    #[inline]
    pub fn as_raw(&self) -> *mut T {
        self.pages.escape();
        self.address()
    }

    /// The address, for a use that ends before the buffer is dropped.
    #[inline]
    pub(in crate::driver) fn address(&self) -> *mut T {
        self.pages.start().wrapping_byte_add(self.offset).cast()
    }

    /// Drops buffers of the context of `done`, which work before that event may still be using. This
    /// does not wait.
    pub(in crate::driver) fn drop_after(buffers: Vec<Self>, done: Event) {
        let take = |buffer: Self| match Arc::try_unwrap(buffer.pages) {
            Ok(pages) => pages.into_spare(),
            Err(shared) => {
                shared.abandon();
                None
            }
        };
        let spares = Vec::from_iter(buffers.into_iter().filter_map(take));
        done.context().clone().releases().heap.pinned.keep_after(spares, done);
    }

    /// Drops a buffer that any work in its context may still be using. This does not wait.
    pub(in crate::driver) fn abandon(self) {
        self.pages.abandon();
    }

    /// The same memory, as bytes.
    pub(in crate::driver) fn into_bytes(self) -> PinnedBuffer<u8> {
        let len = size_of_val(&*self);
        PinnedBuffer { pages: self.pages, offset: self.offset, len, element: PhantomData }
    }

    /// Gives up the handle without releasing it. It lasts only as long as its context does.
    ///
    /// For a buffer that shares its allocation with [other parts](Self::split_off), the handle is
    /// that of a copy, which can be freed without them. If none can be made, it is null.
    pub fn into_raw(self) -> *mut T {
        if self.offset != 0 || Arc::strong_count(&self.pages) > 1 {
            return Self::from_slice(self.context(), &self).map_or(ptr::null_mut(), Self::into_raw);
        }
        self.pages.give_up();
        self.address()
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.pages.context()
    }

    /// Keeps the first `at` elements, and returns the rest as a buffer that shares the allocation.
    /// Each part can then be in a transfer of its own.
    ///
    /// # Panics
    /// If there are fewer than `at` elements.
    #[must_use]
    #[track_caller]
    pub fn split_off(&mut self, at: usize) -> Self {
        let rest = range::expect(at.., self.len);
        self.len = at;
        let offset = self.offset + at * size_of::<T>();
        Self { pages: Arc::clone(&self.pages), offset, len: rest.len(), element: PhantomData }
    }

    /// The same bytes, as elements of another type.
    ///
    /// # Errors
    /// If they are not aligned for that type, or do not make a whole number of it.
    pub fn cast<U: Pod>(self) -> Result<PinnedBuffer<U>, Refused<Self>> {
        match range::cast::<T, U>(self.address().addr() as u64, self.len) {
            Ok(len) => Ok(PinnedBuffer {
                pages: self.pages,
                offset: self.offset,
                len,
                element: PhantomData,
            }),
            Err(error) => Err(Refused::new(error, self)),
        }
    }
}

impl<T: Pod> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised and ours. A copy in flight owns the buffer.
        unsafe { slice::from_raw_parts(self.address(), self.len) }
    }
}

impl<T: Pod> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.address(), self.len) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
