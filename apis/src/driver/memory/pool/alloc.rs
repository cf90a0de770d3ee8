//! Allocating on a stream.

use bytemuck::Pod;

use super::heap::{is_out_of_memory, tier};
use super::lists::class;
use super::{Block, MemoryPool};
use crate::driver::memory::buffer::byte_size;
use crate::driver::memory::{Access, Allocation};
use crate::driver::ownership::thread::{self, Recording};
use crate::driver::ownership::{Announcement, Wait};
use crate::driver::recording::recorder;
use crate::driver::{CopySource, DeviceBuffer, Stream, cuMemAllocFromPoolAsync};
use crate::{Error, Result};

impl Stream {
    /// Allocates `len` elements, whose values are unspecified. This does not wait.
    ///
    /// The buffer can be used on any stream, and its uses are kept in order for you. Dropping it
    /// does not wait either: its memory is used again once the work on it has finished.
    ///
    /// # Errors
    /// The status `CUDA_ERROR_OUT_OF_MEMORY`, with the size that is free. Before that, the call waits
    /// for the device and gives back all that is cached.
    #[inline]
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        self.alloc_in(None, len)
    }

    /// Like [`alloc`](Self::alloc), with all elements zero.
    pub fn alloc_zeroed<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let mut buffer = self.alloc(len)?;
        self.fill(&mut buffer, T::zeroed()).map(|()| buffer)
    }

    /// Like [`alloc`](Self::alloc), with a [copy](Self::copy_into) of `values`, which may be on the
    /// host or on any GPU.
    pub fn alloc_from<S: CopySource>(&self, values: S) -> Result<DeviceBuffer<S::Element>> {
        let mut buffer = self.alloc(values.count())?;
        self.copy_into(values, &mut buffer).map(|()| buffer)
    }

    #[inline]
    pub(super) fn alloc_in<T: Pod>(
        &self,
        pool: Option<&MemoryPool>,
        len: usize,
    ) -> Result<DeviceBuffer<T>> {
        Ok(DeviceBuffer::of(self.allocate(pool, byte_size::<T>(len)?)?, len))
    }

    pub(in crate::driver) fn allocate(
        &self,
        pool: Option<&MemoryPool>,
        size: usize,
    ) -> Result<Allocation> {
        if !thread::is_free() || self.is_exposed() {
            if recorder::is_active() {
                return recorder::allocate(self, pool, size);
            }
            self.enter_for_allocation()?;
        }
        let class = class(size).filter(|_| pool.is_none() && self.inner.is_owned);
        match class.and_then(|(class, _)| self.inner.lists.take(class)) {
            // SAFETY: the list has given the block up, and its uses come before.
            Some(block) => Ok(unsafe { Allocation::on(self, block, None) }),
            None => self.draw(pool, size, class.map_or(size, |(_, size)| size)),
        }
    }

    fn enter_for_allocation(&self) -> Result<Announcement> {
        let announced = self.enter()?;
        let is_capturing = thread::capture().is_some() && Recording::current() == Recording::None;
        if is_capturing || self.is_captured()? {
            return Err(Error::invalid_argument("memory cannot be allocated during a capture"));
        }
        Ok(announced)
    }

    /// Takes a block of `size` bytes from the pool, for a buffer that needs `asked` of them.
    #[inline(never)]
    fn draw(&self, pool: Option<&MemoryPool>, asked: usize, size: usize) -> Result<Allocation> {
        let (context, heap) = (self.context(), &self.context().releases().heap);
        if size == 0 {
            // SAFETY: the address 0 stands for no memory.
            return Ok(unsafe { Allocation::on(self, Block { address: 0, size }, None) });
        }
        context.releases().catch_up(Wait::Nothing);
        let raw = pool.map_or_else(|| heap.pool(context, tier(size)), |pool| Ok(pool.as_raw()))?;
        let account = MemoryPool::account_of(pool, context);
        let attempt = || {
            let _announced = self.enter_for_allocation()?;
            heap.start_callback_thread(context)?;
            if self.inner.is_owned {
                heap.enrol(self);
            }
            if self.inner.lists.are_in_the_way(size) {
                self.inner.lists.empty(self);
            }
            account.debit(size)?;
            let mut address = 0;
            let output = &raw mut address;
            // SAFETY: the handles and the output are live.
            self.in_context(|stream| unsafe { cuMemAllocFromPoolAsync(output, size, raw, stream) })
                .inspect_err(|_| account.credit(size))?;
            // SAFETY: the new block is ours.
            let allocation =
                unsafe { Allocation::on(self, Block { address, size }, pool.cloned()) };
            allocation.end(self, Access::Write);
            Ok(allocation)
        };
        let in_any_room = || match (attempt(), pool) {
            // Its own free blocks may be of no use until their streams have passed them.
            (Err(error), Some(pool)) if is_out_of_memory(&error) => {
                pool.trim().and_then(|()| attempt()).or(Err(error))
            }
            (result, _) => result,
        };
        heap.with_room(context, in_any_room).map_err(|error| match account.limit() {
            Some(limit)
                if is_out_of_memory(&error) && account.drawn().saturating_add(size) > limit =>
            {
                let free = limit.saturating_sub(account.drawn());
                error.with_log(&format!(
                    "asked for {asked} bytes, and {free} of the pool's limit of {limit} are free"
                ))
            }
            _ => context.explain_shortage(error, asked),
        })
    }
}
