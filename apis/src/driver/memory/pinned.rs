//! Page-locked host memory.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, ptr, slice};

use bytemuck::Pod;

use super::buffer::byte_size;
use crate::__private::written;
use crate::driver::ownership::Wait;
use crate::driver::{Context, cuMemFreeHost, cuMemHostAlloc};
use crate::handle::Handle;
use crate::{Function, Result, cuda_api};

#[cuda_api(handle = *mut c_void, parent = Context, unsafe(destroy = cuMemFreeHost, never_synchronizes, Send, Sync))]
struct Pages;

/// An array in page-locked host memory, which the GPU copies at full speed while the host goes
/// on: see [`Stream::upload`](crate::driver::Stream::upload). It dereferences to a slice.
/// Dropping it waits for the device, as dropping a [`DeviceBuffer`](super::DeviceBuffer) does.
pub struct PinnedBuffer<T> {
    owned: Pages,
    len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl<T: Pod> PinnedBuffer<T> {
    /// Allocates `len` elements, all zero.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        let size = byte_size::<T>(len)?;
        if size == 0 {
            // SAFETY: no bytes are at this address.
            let owned = unsafe { Pages::borrow_raw(context, ptr::dangling_mut::<T>().cast()) };
            return Ok(Self { owned, len, element: PhantomData });
        }
        context.releases().catch_up(Wait::Anything);
        // SAFETY: the context is current. The allocation is ours, and zeros are a valid `T`.
        context.run(|| unsafe {
            let raw = context.allocate_pinned(size)?.cast::<T>();
            let raw = written(cuMemHostAlloc::symbol(), raw)?;
            raw.write_bytes(0, len);
            Ok(Self::from_raw(context, raw, len))
        })
    }

    /// Allocates a copy of `values`.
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
        let owned = unsafe { Pages::from_raw(context, raw.cast()) };
        Self { owned, len, element: PhantomData }
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> *mut T {
        self.owned.as_raw().cast()
    }

    /// Gives up the handle without releasing it. It lasts only as long as its context does.
    #[inline]
    pub fn into_raw(self) -> *mut T {
        self.owned.into_raw().cast()
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.owned.parent()
    }
}

impl<T: Pod> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised and ours. A copy in flight owns the whole buffer.
        unsafe { slice::from_raw_parts(self.as_raw(), self.len) }
    }
}

impl<T: Pod> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.as_raw(), self.len) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
