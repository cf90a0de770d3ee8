//! What a context keeps in order to allocate without waiting.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};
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
    pub(in crate::driver) pinned: Spares,
    has_callback_thread: AtomicBool,
}

/// Which of the pools serves `size` bytes. In one pool, small blocks would cut up the gaps that large
/// ones leave, and it would hold about a quarter more.
pub(super) fn tier(size: usize) -> usize {
    usize::from(size <= 16 << 20) + usize::from(size <= 1 << 20)
}

/// The handle in `slot`, which takes a new one unless another thread is quicker. The new one is then
/// destroyed directly, since a drop could wait.
///
/// # Safety
/// `destroy` must fit an unused handle from `make`, with `context` current.
unsafe fn get_or_make<T>(
    context: &Context,
    slot: &AtomicPtr<T>,
    make: impl FnOnce() -> Result<*mut T>,
    destroy: unsafe fn(*mut T) -> Result<()>,
) -> Result<*mut T> {
    if slot.load(Acquire).is_null() {
        let new = make()?;
        if slot.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire).is_err() {
            // SAFETY: nothing else has seen it.
            context.run(|| unsafe { destroy(new) })?;
        }
    }
    Ok(slot.load(Acquire))
}

impl Heap {
    /// Comes before a stream allocates. A thread may end while its per-thread stream has work that follows
    /// an allocation. The driver then needs its thread for callbacks, and deadlocks if it has yet to start it.
    pub(super) fn start_callback_thread(&self, context: &Context) -> Result<()> {
        extern "C" fn nothing(_: *mut c_void) {}

        // A test with doubles need not expect these calls.
        if !self.has_callback_thread.load(Acquire) && doubles::owner_of_handles().is_none() {
            // SAFETY: the stream is live, and the function takes anything.
            let launch = |it| unsafe { cuLaunchHostFunc(it, Some(nothing), ptr::null_mut()) };
            context.stream()?.in_context(launch)?;
            self.has_callback_thread.store(true, Release);
        }
        Ok(())
    }

    pub(super) fn pool(&self, context: &Context, tier: usize) -> Result<CUmemoryPool> {
        let make = || MemoryPool::new(context).map(|pool| pool.handle.give_up());
        // SAFETY: a pool that never had a block can go at once.
        unsafe { get_or_make(context, &self.pools[tier], make, cuMemPoolDestroy) }
    }

    #[inline]
    pub(super) fn make_all_pools(&self, context: &Context) -> Result<()> {
        (0..self.pools.len()).try_for_each(|tier| self.pool(context, tier).map(drop))
    }

    /// The pools that have been made.
    pub(super) fn pools(&self) -> impl Iterator<Item = CUmemoryPool> {
        self.pools.iter().map(|pool| pool.load(Acquire)).filter(|pool| !pool.is_null())
    }

    pub(super) fn stream_for_freeing(&self, context: &Context) -> Result<CUstream> {
        let make = || context.stream().map(Stream::into_raw);
        // SAFETY: that is a stream's destructor.
        unsafe { get_or_make(context, &self.freeing, make, cuStreamDestroy_v2) }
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
    /// Its context must be current, and it must not be used again. It may synchronise only while no
    /// capture can run there, and otherwise its pools are left.
    pub(in crate::driver) unsafe fn destroy(&self, may_synchronize: bool) -> Result<()> {
        let freeing = self.freeing.load(Acquire);
        // SAFETY: the handles are ours. A pool that still has a block of `into_raw`'s is left.
        unsafe {
            self.pinned.destroy();
            let freeing = if freeing.is_null() { Ok(()) } else { cuStreamDestroy_v2(freeing) };
            self.pools()
                .filter(|_| may_synchronize)
                .map(|pool| destruction::destroy(pool))
                .fold(freeing, Result::and)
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
