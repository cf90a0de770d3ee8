//! Page-locked host memory.

use std::ops::{Deref, DerefMut};
use std::{fmt, ptr, slice};

use bytemuck::Pod;

use super::buffer::byte_size;
use super::owned::{Owned, keep, raw_handle};
use super::{CU_MEMHOSTALLOC_PORTABLE, Context, cuMemFreeHost, ffi};
use crate::__private::written;
use crate::{Function, Result};

/// An array in page-locked host memory, which the GPU copies at full speed while the host goes
/// on: see [`Stream::upload`](super::Stream::upload). It dereferences to a slice.
pub struct PinnedBuffer<T> {
    owned: Owned<*mut T>,
    len: usize,
}

impl<T: Pod> PinnedBuffer<T> {
    /// Allocates `len` elements, all zero.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        let size = byte_size::<T>(len)?;
        if size == 0 {
            // SAFETY: nothing is allocated, so there is nothing to release.
            let owned = unsafe { Owned::new(context, ptr::dangling_mut(), keep) };
            return Ok(Self { owned, len });
        }
        // SAFETY: the context is current. The allocation is ours, and zeros are a valid `T`.
        context.run(|| unsafe {
            let raw = ffi::cuMemHostAlloc(size, CU_MEMHOSTALLOC_PORTABLE)?.cast::<T>();
            let raw = written(ffi::cuMemHostAlloc::symbol(), raw)?;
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
        Self { owned: unsafe { Owned::new(context, raw, |raw| cuMemFreeHost(raw.cast())) }, len }
    }

    raw_handle!(*mut T);
}

impl<T: Pod> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are initialised and ours. A copy in flight owns the whole buffer.
        unsafe { slice::from_raw_parts(self.owned.raw, self.len) }
    }
}

impl<T: Pod> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.owned.raw, self.len) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}
