//! What a context keeps in order to allocate without waiting.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, Mutex, Weak};

use super::account::Account;
use super::{MemoryPool, destruction};
use crate::Result;
use crate::driver::generated::*;
use crate::driver::memory::pinned::Spares;
use crate::driver::ownership::{doubles, lock, thread};
use crate::driver::work::StreamInner;
use crate::driver::{Context, Stream};

/// Its handles are raw, since a `Context` in here would keep itself alive. Each is made at its first use.
#[derive(Default)]
pub(in crate::driver) struct Heap {
    /// One for each [tier](tier).
    pools: [AtomicPtr<CUmemPoolHandle_st>; 3],
    pub(super) account: Arc<Account>,
    /// It follows the uses of dropped blocks, so that none of the program's streams has to.
    freeing: AtomicPtr<CUstream_st>,
    /// The streams that may have blocks in their lists.
    streams: Mutex<Vec<Weak<StreamInner>>>,
    pub(in crate::driver::memory) pinned: Spares,
}

/// Which of the pools serves `size` bytes. In one pool, small blocks would cut up the gaps that large
/// ones leave, and it would hold about a quarter more.
pub(super) fn tier(size: usize) -> usize {
    usize::from(size <= 16 << 20) + usize::from(size <= 1 << 20)
}

/// The handle in `slot`, which takes a new one's unless another thread is quicker. `keep` gives up
/// the new one that it took.
fn get_or_make<T, H>(
    slot: &AtomicPtr<T>,
    make: impl FnOnce() -> Result<(*mut T, H)>,
    keep: impl FnOnce(H),
) -> Result<*mut T> {
    if slot.load(Acquire).is_null() {
        let (raw, new) = make()?;
        if slot.compare_exchange(std::ptr::null_mut(), raw, AcqRel, Acquire).is_ok() {
            keep(new);
        }
    }
    Ok(slot.load(Acquire))
}

impl Heap {
    pub(super) fn pool(&self, context: &Context, tier: usize) -> Result<CUmemoryPool> {
        let make = || MemoryPool::new(context).map(|pool| (pool.as_raw(), pool));
        get_or_make(&self.pools[tier], make, |pool| _ = pool.handle.give_up())
    }

    /// The pools that have been made.
    pub(super) fn pools(&self) -> impl Iterator<Item = CUmemoryPool> {
        self.pools.iter().map(|pool| pool.load(Acquire)).filter(|pool| !pool.is_null())
    }

    pub(super) fn stream_for_freeing(&self, context: &Context) -> Result<CUstream> {
        let make = || context.stream().map(|stream| (stream.raw(), stream));
        get_or_make(&self.freeing, make, |stream| _ = stream.into_raw())
    }

    /// Lets `stream` keep blocks, which [`empty_caches`](Self::empty_caches) can then find.
    pub(super) fn enrol(&self, stream: &Stream) {
        stream.expect_open_points();
        if stream.inner.lists.open() {
            let mut streams = lock(&self.streams);
            streams.retain(|stream| stream.strong_count() > 0);
            streams.push(Arc::downgrade(&stream.inner));
        }
    }

    pub(super) fn streams(&self) -> Vec<Stream> {
        lock(&self.streams).iter().filter_map(Weak::upgrade).map(Stream::of).collect()
    }

    /// Starts to give back what is cached, apart from the lists of streams that are being captured.
    pub(super) fn empty_caches(&self, context: &Context) {
        for stream in self.streams() {
            if let Some(_announced) = stream.try_enter() {
                stream.inner.lists.empty(&stream);
            }
        }
        self.pinned.empty(context);
    }

    /// Makes an allocation. If memory has run out, it gives back what is cached and tries again.
    pub(in crate::driver) fn with_room<T>(
        &self,
        context: &Context,
        allocate: impl Fn() -> Result<T>,
    ) -> Result<T> {
        match allocate() {
            Err(error) if is_out_of_memory(&error) && !self.is_unused() && thread::is_free() => {
                // Beside a long capture this fails, and what is already free must do.
                context.memory_pool().and_then(|pool| pool.trim()).ok();
                allocate()
            }
            result => result,
        }
    }

    pub(in crate::driver) fn is_unused(&self) -> bool {
        self.pools().next().is_none()
            && self.freeing.load(Acquire).is_null()
            && self.pinned.is_empty()
    }

    /// # Safety
    /// Its context must be current, and it must not be used again.
    pub(in crate::driver) unsafe fn destroy(&self) -> Result<()> {
        let freeing = self.freeing.load(Acquire);
        // SAFETY: the handles are ours. A pool that still has a block of `into_raw`'s is left.
        unsafe {
            self.pinned.destroy();
            let freeing = if freeing.is_null() { Ok(()) } else { cuStreamDestroy_v2(freeing) };
            self.pools().map(|pool| destruction::destroy(pool)).fold(freeing, Result::and)
        }
    }
}

pub(super) fn is_out_of_memory(error: &crate::Error) -> bool {
    error.status() == Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY)
}

impl Context {
    /// Adds the size that was asked for and the size that is free to an error for lack of memory.
    #[cold]
    pub(in crate::driver) fn explain_shortage(
        &self,
        error: crate::Error,
        size: usize,
    ) -> crate::Error {
        if !is_out_of_memory(&error) {
            return error;
        }
        error.with_log(&match doubles::unseen(|| self.memory().map(Some)) {
            Ok(Some((free, total))) => {
                format!("asked for {size} bytes, and {free} of the device's {total} are free")
            }
            _ => format!("asked for {size} bytes"),
        })
    }
}
