//! A buffer that grows in place.

use std::sync::Arc;

use bytemuck::Pod;

use super::like_a_buffer;
use super::mapping::{Mapping, Physical, granule};
use crate::driver::memory::{Keeper, byte_size};
use crate::driver::ownership::thread;
use crate::driver::{
    CUmemAllocationHandleType, Context, DeviceBuffer, DeviceView, DeviceViewMut, Stream,
};
use crate::{Error, Result};

/// The most bytes that are mapped as one piece, and so must be given back together.
const PIECE: usize = 32 << 20;

/// An array in device memory whose length can change while its address stays, as a model's cache of
/// keys and values needs. Growing copies nothing and disturbs no work, nor any recorded graph.
///
/// Its uses on different streams are kept in order. Its drop waits for the device.
///
/// ```no_run
/// # fn run(stream: &cuda_api::driver::Stream) -> cuda_api::Result<()> {
/// let mut cache = cuda_api::driver::GrowableBuffer::<f32>::new(stream, 1 << 32)?;
/// cache.resize(1000)?;
/// stream.fill(cache.slice_mut(900..), 1.0)?;
/// # Ok(())
/// # }
/// ```
pub struct GrowableBuffer<T> {
    /// All reserved elements, of which only the first `len` are sure to have memory.
    reserved: DeviceBuffer<T>,
    len: usize,
    mapping: Arc<Mapping>,
    granule: usize,
}

impl<T: Pod> GrowableBuffer<T> {
    /// An empty buffer that can grow to `max_len` elements. That only reserves addresses, so it may
    /// be more than the GPU has memory for.
    pub fn new(stream: &Stream, max_len: usize) -> Result<Self> {
        let (context, size) = (stream.context(), byte_size::<T>(max_len)?);
        ensure_free()?;
        let granule = granule(context)?;
        let mapping = Arc::new(Mapping::reserve(context, size.max(1).next_multiple_of(granule))?);
        let memory = (mapping.address(), Keeper::Handle(Box::new(Arc::clone(&mapping))));
        // SAFETY: the addresses are reserved, and only those that have memory are handed out.
        let reserved = unsafe { DeviceBuffer::foreign(stream, max_len, |_| Ok(memory)) }?;
        Ok(Self { reserved, len: 0, mapping, granule })
    }

    /// Changes the number of elements. The values of new ones are unspecified.
    ///
    /// Growing waits only if memory has run out. Shrinking gives memory back in pieces of up to 32 MiB,
    /// and waits for the work on the buffer if there is such a piece. While a recorded graph or a tensor
    /// map uses the buffer, the memory stays until a later call.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) beyond [`max_len`](Self::max_len), and
    /// in a recording or a capture. After any error, its length and its elements are as they were.
    /// Growing by more than the GPU has free takes all of that for a moment before it fails.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        if len > self.max_len() {
            return Err(Error::invalid_argument(format_args!(
                "a buffer that was reserved for {} elements cannot grow to {len}",
                self.max_len()
            )));
        }
        ensure_free()?;
        let size = (len * size_of::<T>()).next_multiple_of(self.granule);
        let allocation = &self.reserved.allocation;
        if len <= self.len && self.mapping.has_pieces_after(size) && !allocation.is_shared() {
            allocation.settle()?;
            self.len = len;
            // SAFETY: its work has ended, and nothing else holds it.
            unsafe { self.mapping.truncate(size) }.ok();
        }
        self.map_up_to(size)?;
        self.len = len;
        Ok(())
    }

    fn map_up_to(&self, size: usize) -> Result<()> {
        let (before, private) =
            (self.mapping.size(), CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE);
        let piece = PIECE.next_multiple_of(self.granule);
        let mapped = (before..size).step_by(piece).try_for_each(|start| {
            let size = piece.min(size - start);
            self.mapping.push(&Physical::new(self.context(), size, private)?, size)
        });
        // SAFETY: nothing has seen the new pieces.
        mapped.inspect_err(|_| _ = unsafe { self.mapping.truncate(before) })
    }

    /// The most elements that it can have.
    #[inline]
    pub fn max_len(&self) -> usize {
        self.reserved.len()
    }

    /// The number of elements that it has memory for now.
    pub fn capacity(&self) -> usize {
        self.max_len().min(self.mapping.size() / size_of::<T>())
    }

    /// All elements, as a view.
    #[inline]
    pub fn as_view(&self) -> DeviceView<'_, T> {
        self.reserved.slice(..self.len)
    }
}

like_a_buffer!(GrowableBuffer);

fn ensure_free() -> Result<()> {
    thread::ensure_free("a graph cannot hold the making or the resizing of a growable buffer")
}
