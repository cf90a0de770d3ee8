//! Typed device memory.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::owned::{Owned, keep, raw_handle};
use super::{
    CU_STREAM_LEGACY, CUdeviceptr, Context, cuMemFree_v2, cuMemsetD8_v2, cuStreamSynchronize, ffi,
};
use crate::{Error, Result};

/// An array in device memory.
///
/// Its methods copy on the default stream, so they come after the work queued so far on every
/// [`Stream::new`](super::Stream::new), and before what is queued later. Dropping it waits for the
/// device, because the driver does so before it frees memory.
pub struct DeviceBuffer<T> {
    pub(super) owned: Owned<CUdeviceptr>,
    len: usize,
    element: PhantomData<T>,
}

/// The size in bytes of `len` elements.
pub(super) fn byte_size<T>(len: usize) -> Result<usize> {
    const { assert!(align_of::<T>() <= 256, "CUDA aligns memory to 256 bytes at most") };
    const { assert!(size_of::<T>() > 0, "a buffer's elements need a size") };
    let size = len.checked_mul(size_of::<T>()).filter(|size| isize::try_from(*size).is_ok());
    size.ok_or_else(|| {
        Error::invalid_argument(format_args!(
            "{len} elements of {} overflow a size",
            type_name::<T>()
        ))
    })
}

impl<T: Pod> DeviceBuffer<T> {
    /// Allocates `len` elements, all zero.
    pub fn zeroed(context: &Context, len: usize) -> Result<Self> {
        // SAFETY: the context is current, and the buffer has that size.
        Self::allocate(context, len, |buffer| unsafe {
            cuMemsetD8_v2(buffer.as_raw(), 0, len * size_of::<T>())
        })
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(context: &Context, values: &[T]) -> Result<Self> {
        Self::allocate(context, values.len(), |buffer| buffer.write(0, values))
    }

    fn allocate(
        context: &Context,
        len: usize,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        let size = byte_size::<T>(len)?;
        if size == 0 {
            // SAFETY: the driver refuses to allocate nothing, so there is nothing to release.
            let owned = unsafe { Owned::new(context, 0, keep) };
            return Ok(Self { owned, len, element: PhantomData });
        }
        context.run(|| {
            // SAFETY: the context is current, and the new allocation is ours.
            let mut buffer = unsafe { Self::from_raw(context, ffi::cuMemAlloc_v2(size)?, len) };
            fill(&mut buffer)?;
            // Filling may still be under way, and not every stream or library would wait for it.
            // SAFETY: the context is current.
            unsafe { cuStreamSynchronize(CU_STREAM_LEGACY) }?;
            Ok(buffer)
        })
    }

    /// Adopts an allocation, which will be freed on drop.
    ///
    /// # Safety
    /// `raw` must come from `cuMemAlloc` or `cudaMalloc` in `context`, hold `len` initialised
    /// elements, and be freed by nothing else.
    pub unsafe fn from_raw(context: &Context, raw: CUdeviceptr, len: usize) -> Self {
        // SAFETY: the caller vouches for it.
        Self { owned: unsafe { Owned::new(context, raw, cuMemFree_v2) }, len, element: PhantomData }
    }

    raw_handle!(CUdeviceptr);

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Copies `values` over the elements from `offset` on.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if they do not fit.
    #[inline]
    pub fn write(&mut self, offset: usize, values: &[T]) -> Result<()> {
        let address = self.address(offset, values.len())?;
        // SAFETY: the range is in the buffer, and the driver is done with `values` when it returns.
        self.context()
            .run(|| unsafe { ffi::cuMemcpyHtoD_v2(address, bytemuck::cast_slice(values)) })
    }

    /// Fills `values` with the elements from `offset` on.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if there are not that many.
    #[inline]
    pub fn read(&self, offset: usize, values: &mut [T]) -> Result<()> {
        let address = self.address(offset, values.len())?;
        // SAFETY: as in `write`; and any bytes are a valid `T`.
        self.context()
            .run(|| unsafe { ffi::cuMemcpyDtoH_v2(bytemuck::cast_slice_mut(values), address) })
    }

    /// Copies all elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // A GPU may well have more memory than its host.
        let mut values = bytemuck::try_zeroed_vec(self.len)
            .map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// The address of the element at `offset`, if `count` elements fit there.
    #[inline]
    pub(super) fn address(&self, offset: usize, count: usize) -> Result<CUdeviceptr> {
        if offset > self.len || count > self.len - offset {
            return Err(out_of_bounds(offset, count, self.len));
        }
        Ok(self.as_raw() + (offset * size_of::<T>()) as CUdeviceptr)
    }
}

#[cold]
#[inline]
fn out_of_bounds(offset: usize, count: usize, len: usize) -> Error {
    Error::invalid_argument(format_args!(
        "{count} elements at offset {offset} do not fit a buffer of {len}"
    ))
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceBuffer([{}; {}] at {:#x})", type_name::<T>(), self.len, self.owned.raw)
    }
}
