//! Typed device memory.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::allocation::Allocation;
use crate::driver::ownership::{Wait, doubles};
use crate::driver::{
    CU_STREAM_LEGACY, CUdeviceptr, Context, cuMemcpyDtoH_v2, cuMemcpyHtoD_v2, cuMemsetD8_v2,
    cuStreamSynchronize,
};
use crate::{Error, Result};

/// An array in device memory.
///
/// Its methods copy on the default stream, so they come after the work queued so far on every
/// [`Stream::new`](crate::driver::Stream::new), and they have finished when they return. Dropping it
/// waits for the device, because the driver does so before it frees memory. Inside a capture or a
/// host function it cannot, and the memory is freed later.
pub struct DeviceBuffer<T> {
    pub(in crate::driver) allocation: Allocation,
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
        Self::allocate(context, len, |address| unsafe {
            cuMemsetD8_v2(address, 0, len * size_of::<T>())
        })
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(context: &Context, values: &[T]) -> Result<Self> {
        // SAFETY: as in `write`.
        Self::allocate(context, values.len(), |address| unsafe {
            cuMemcpyHtoD_v2(address, values.as_ptr().cast(), size_of_val(values))
        })
    }

    fn allocate(
        context: &Context,
        len: usize,
        fill: impl FnOnce(CUdeviceptr) -> Result<()>,
    ) -> Result<Self> {
        let size = byte_size::<T>(len)?;
        if size == 0 {
            return Ok(Self { allocation: Allocation::empty(context), len, element: PhantomData });
        }
        // Without this, memory that host functions drop could pile up until none is left.
        context.releases().catch_up(Wait::Anything);
        // SAFETY: the new allocation is ours.
        let allocation = unsafe { Allocation::new(context, context.allocate(size)?) };
        context.run_on_default_stream(|| fill(allocation.address()).and_then(|()| finish()))?;
        Ok(Self { allocation, len, element: PhantomData })
    }

    /// Adopts an allocation, which will be freed on drop.
    ///
    /// # Safety
    /// `raw` must come from `cuMemAlloc` or `cudaMalloc` in `context`, hold `len` initialised
    /// elements, and be freed by nothing else.
    pub unsafe fn from_raw(context: &Context, raw: CUdeviceptr, len: usize) -> Self {
        // SAFETY: the caller vouches for it.
        let allocation = unsafe { Allocation::new(context, raw) };
        allocation.escaping_address();
        Self { allocation, len, element: PhantomData }
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> CUdeviceptr {
        *self.allocation.escaping_address()
    }

    /// Gives up the handle without releasing it. It lasts only as long as its context does.
    #[inline]
    pub fn into_raw(self) -> CUdeviceptr {
        self.allocation.into_address()
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.allocation.context()
    }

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
        let address = self.allocation.address() + self.byte_offset(offset, values.len())?;
        self.context().run_on_default_stream(|| {
            // SAFETY: the range is in the buffer, and the driver is done with `values` when it returns.
            unsafe { cuMemcpyHtoD_v2(address, values.as_ptr().cast(), size_of_val(values)) }?;
            doubles::unseen(finish)
        })
    }

    /// Fills `values` with the elements from `offset` on.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if there are not that many.
    #[inline]
    pub fn read(&self, offset: usize, values: &mut [T]) -> Result<()> {
        let address = self.allocation.address() + self.byte_offset(offset, values.len())?;
        let size = size_of_val(values);
        // SAFETY: as in `write`; and any bytes are a valid `T`.
        self.context().run_on_default_stream(|| unsafe {
            cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), address, size)
        })
    }

    /// Copies all elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // A GPU may well have more memory than its host.
        let mut values = bytemuck::try_zeroed_vec(self.len)
            .map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        self.read(0, &mut values)?;
        Ok(values)
    }

    /// Where the element at `offset` starts, if `count` elements fit there.
    #[inline]
    pub(in crate::driver) fn byte_offset(
        &self,
        offset: usize,
        count: usize,
    ) -> Result<CUdeviceptr> {
        if offset > self.len || count > self.len - offset {
            return Err(out_of_bounds(offset, count, self.len));
        }
        Ok((offset * size_of::<T>()) as CUdeviceptr)
    }
}

/// Waits for the default stream. A fill, or a copy from pageable memory, may still be under way when
/// its call returns, and not every stream or library would wait for it.
#[inline]
fn finish() -> Result<()> {
    // SAFETY: the handle stands for the current context's default stream.
    unsafe { cuStreamSynchronize(CU_STREAM_LEGACY) }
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
        write!(
            f,
            "DeviceBuffer([{}; {}] at {:#x})",
            type_name::<T>(),
            self.len,
            self.allocation.address()
        )
    }
}
