//! When each of a context's objects is released.

use std::ptr;
use std::sync::{Arc, Mutex, Weak};
use std::thread::ThreadId;

use super::gate::Gate;
use super::guard::{self, Key, Subject};
use super::queue::{Entry, Queue, Wait};
use super::registrations::Registrations;
use super::{doubles, lock, thread};
use crate::__private::{self, Waits, contain};
use crate::driver::current::{self, Afterwards};
use crate::driver::memory::Heap;
#[cfg(all(feature = "cufile", unix))]
use crate::driver::work::SideStream;
use crate::driver::{
    CUcontext, CUresult, cuMemAlloc_v2, cuMemFree_v2, cuMemFreeHost, cuMemHostAlloc,
};
use crate::{Error, Result, Status};

/// What a release has to mind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::driver) struct Kind {
    pub(super) wait: Wait,
    /// A running capture may refer to the object, without holding it.
    pub(in crate::driver) may_be_captured: bool,
    /// The release may synchronise the context, so no capture may begin while it runs.
    pub(in crate::driver) excludes_captures: bool,
    /// Making the release would end this thread's own capture.
    pub(in crate::driver) disturbs_own_capture: bool,
    /// The only thread that may make it.
    only_on: Option<ThreadId>,
}

impl Kind {
    /// What never enters a capture.
    pub(in crate::driver) const PRIVATE: Self = Self {
        wait: Wait::Nothing,
        may_be_captured: false,
        excludes_captures: false,
        disturbs_own_capture: false,
        only_on: None,
    };
    /// A pool's memory, which is freed on a stream.
    pub(in crate::driver) const ORDERED: Self =
        Self { disturbs_own_capture: true, ..Self::PRIVATE };
    /// A graph, and what must outlast it.
    pub(in crate::driver) const GRAPH: Self = Self { may_be_captured: true, ..Self::ORDERED };
    /// Someone else's memory, whose uses may have ended.
    pub(in crate::driver) const LOAN: Self = Self { wait: Wait::Owners, ..Self::ORDERED };
    /// Any other memory.
    pub(in crate::driver) const WAITING: Self =
        Self { wait: Wait::Context, may_be_captured: true, ..Self::ORDERED };

    /// That of a derived handle.
    pub(in crate::driver) fn of(release: &__private::Release) -> Self {
        Self {
            wait: if release.waits == Waits::Never { Wait::Nothing } else { Wait::Context },
            may_be_captured: true,
            excludes_captures: release.waits == Waits::Unknown || release.has_stream,
            disturbs_own_capture: true,
            only_on: release.thread,
        }
    }
}

/// The state that all `Context` values of one raw context share. The queue is emptied when the last
/// of them goes.
pub(in crate::driver) struct Releases {
    context: RawContext,
    /// Whether doubles made the context, whose address is then not unique.
    is_doubled: bool,
    pub(in crate::driver) id: u64,
    pub(super) queue: Queue,
    pub(in crate::driver) heap: Heap,
    /// Whether it has had a green context. The lock is held while the stack's size changes.
    pub(in crate::driver) was_split: Mutex<bool>,
    /// What must be undone before any memory is freed.
    registrations: Registrations,
    /// Each host function that has yet to finish holds a clone.
    host_functions: Arc<()>,
    /// Closed to keep new ones out.
    new_host_functions: Gate,
    #[cfg(all(feature = "cufile", unix))]
    side_streams: Mutex<Vec<Weak<SideStream>>>,
}

#[derive(Clone, Copy, PartialEq)]
struct RawContext(CUcontext);

// SAFETY: the driver lets any number of threads use a context at once.
unsafe impl Send for RawContext {}
// SAFETY: as above.
unsafe impl Sync for RawContext {}

impl Releases {
    /// # Safety
    /// `context` must stay live for as long as the result.
    pub(in crate::driver) unsafe fn of(context: CUcontext) -> Arc<Self> {
        type Known = (RawContext, Option<ThreadId>, Weak<Releases>);
        static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

        let (context, owner) = (RawContext(context), doubles::owner_of_contexts());
        let mut known = lock(&KNOWN);
        known.retain(|(.., releases)| releases.strong_count() > 0);
        let same = known.iter().find(|known| (known.0, known.1) == (context, owner));
        same.and_then(|(.., releases)| releases.upgrade()).unwrap_or_else(|| {
            let releases = Arc::new(Self {
                context,
                is_doubled: owner.is_some(),
                id: super::unique_number(),
                queue: Queue::new(),
                heap: Heap::default(),
                was_split: Mutex::default(),
                registrations: Registrations::new(),
                host_functions: Arc::default(),
                new_host_functions: Gate::new(),
                #[cfg(all(feature = "cufile", unix))]
                side_streams: Mutex::default(),
            });
            known.push((context, owner, Arc::downgrade(&releases)));
            releases
        })
    }

    /// What stands for the whole context in the guard. It outlasts `self`, whose last releases can
    /// meet the captures of a successor.
    #[inline]
    pub(in crate::driver) fn context_key(&self) -> Key {
        let address =
            if self.is_doubled { ptr::from_ref(self).addr() } else { self.context.0.addr() };
        Key { address, subject: Subject::Context }
    }

    #[inline]
    pub(in crate::driver) fn default_stream_key(&self) -> Key {
        Key { address: self.context_key().address + 1, subject: Subject::DefaultStream }
    }

    /// A host function counts as outstanding until this is dropped.
    #[inline]
    pub(in crate::driver) fn host_function_token(&self) -> Arc<()> {
        let _open = self.new_host_functions.close();
        Arc::clone(&self.host_functions)
    }

    #[inline]
    pub(in crate::driver) fn has_host_functions(&self) -> bool {
        Arc::strong_count(&self.host_functions) > 1
    }

    /// Has `release` called: now if that can be, and otherwise in a later call. A capturing thread
    /// submits only what is private and quick, and puts the rest off by itself.
    pub(in crate::driver) fn submit(
        &self,
        kind: Kind,
        afterwards: impl FnOnce() -> Afterwards,
        mut release: impl FnMut() -> Result<()> + Send + 'static,
    ) {
        let is_away = kind.only_on.is_some_and(|thread| thread != std::thread::current().id());
        let is_busy = thread::may_call().is_err() || self.registrations.are_being_undone_here();
        if is_away || is_busy || kind.wait > Wait::limit() {
            return self.push(kind, release);
        }
        // A drop that waits for the device may as well wait for all that is queued.
        let wait = if kind.wait == Wait::Nothing { Wait::Nothing } else { Wait::limit() };
        if kind.may_be_captured && !guard::captures_of(self.context_key()).is_empty() {
            self.push(kind, release);
            if kind.wait != Wait::Nothing {
                self.wait_for_device().ok();
            }
            // The captures may have ended meanwhile, before there was anything to run.
            return self.catch_up(wait);
        }
        self.catch_up(wait);
        // SAFETY: whoever has `self` keeps the context live.
        let result = unsafe { current::run(self.context.0, afterwards, &mut release) };
        if result.is_err_and(|error| is_wrong_place(&error)) {
            self.push(kind, release);
        }
    }

    /// Queues `release` for a later call.
    pub(in crate::driver) fn push(
        &self,
        kind: Kind,
        release: impl FnMut() -> Result<()> + Send + 'static,
    ) {
        let captures = kind.may_be_captured.then(|| guard::captures_of(self.context_key()));
        self.queue.push(Entry {
            release: Box::new(release),
            wait: kind.wait,
            after: captures.unwrap_or_default(),
            only_on: kind.only_on.or_else(doubles::owner_of_handles),
        });
    }

    /// Catches up in a call that was not asked to wait for the whole device. It must not come to
    /// wait for a host function, which may need a lock that the caller holds.
    #[inline]
    pub(in crate::driver) fn catch_up_if_harmless(&self) {
        if self.queue.has_entries() {
            match self.new_host_functions.try_close() {
                Some(_closed) if !self.has_host_functions() => {
                    return self.catch_up(Wait::Context);
                }
                busy => drop(busy),
            }
            self.catch_up(Wait::Nothing);
        }
    }

    /// Makes the queued releases whose time has come, as far as they wait for no more than this.
    #[inline]
    pub(in crate::driver) fn catch_up(&self, wait: Wait) {
        if (wait != Wait::Nothing || self.queue.has_entries()) && thread::is_free() {
            self.run_queue(wait);
        }
    }

    fn run_queue(&self, wait: Wait) {
        if self.registrations.are_being_undone_here() {
            return;
        }
        let due = self.queue.take_due(wait, || guard::captures_of(self.context_key()));
        // After the taking, so that no memory in `due` has a newer registration.
        if wait != Wait::Nothing {
            self.undo_registrations();
        }
        // A destructor of the program's must neither fail this call, nor lose the other releases.
        wait.limiting(|| due.into_iter().for_each(|entry| _ = contain(|| self.attempt(entry))));
    }

    fn attempt(&self, mut entry: Entry) {
        if self.run(&mut entry.release).is_err_and(|error| is_wrong_place(&error)) {
            self.queue.push(entry);
        }
    }

    /// Has `undo` called before any later release of memory, for a thread that cannot call it now.
    #[cfg(all(feature = "cufile", unix))]
    pub(in crate::driver) fn push_registration(&self, undo: super::queue::Release) {
        self.registrations.push(undo);
    }

    #[cfg(all(feature = "cufile", unix))]
    pub(in crate::driver) fn undo_registrations_or_refuse(&self) -> Result<()> {
        if thread::is_free() {
            self.undo_registrations();
        } else if !self.registrations.is_empty() {
            let problem = "cuFile cannot be used until a buffer that was dropped in this capture is deregistered";
            return Err(Error::invalid_argument(problem));
        }
        Ok(())
    }

    #[cfg(all(feature = "cufile", unix))]
    pub(in crate::driver) fn end_with_the_context(&self, side: &Arc<SideStream>) {
        let mut streams = lock(&self.side_streams);
        streams.retain(|it| it.strong_count() > 0);
        streams.push(Arc::downgrade(side));
    }

    fn undo_registrations(&self) {
        self.registrations.undo(|undo| self.run(undo));
    }

    /// Waits as a release would have, for a drop that promises to wait but frees nothing yet.
    pub(in crate::driver) fn wait_for_device(&self) -> Result<()> {
        self.run(|| doubles::unseen(free_a_scratch_block))
    }

    fn run(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: whoever has `self` keeps the context live.
        unsafe { current::run(self.context.0, || Afterwards::Restore, work) }
    }
}

impl Drop for Releases {
    fn drop(&mut self) {
        // Another thread may have opened the context again, and be capturing.
        let has_work = self.queue.has_entries() || !self.heap.is_unused();
        let alone = has_work.then(|| guard::enter(self.context_key(), self.context_key()).ok());
        self.catch_up(Wait::Anything);
        // A pool can go only after its blocks, and someone else's memory only after its uses.
        if self.queue.has_entries() && thread::is_free() {
            self.wait_for_device().ok();
        }
        self.catch_up(Wait::Anything);
        #[cfg(all(feature = "cufile", unix))]
        lock(&self.side_streams).iter().filter_map(Weak::upgrade).for_each(|it| it.end());
        if !self.heap.is_unused() {
            // SAFETY: the context is current, and no `Context` is left to reach the heap.
            self.run(|| unsafe { self.heap.destroy(matches!(alone, Some(Some(_)))) }).ok();
        }
    }
}

/// Waits for the current context's work. `cuCtxSynchronize` crashes beside a capture, and this does not.
fn free_a_scratch_block() -> Result<()> {
    let (mut device, mut host) = (0, ptr::null_mut());
    // SAFETY: the outputs are valid, and each block is ours.
    unsafe {
        match cuMemAlloc_v2(&raw mut device, 1) {
            Ok(()) => cuMemFree_v2(device),
            Err(_) => cuMemHostAlloc(&raw mut host, 1, 0).and_then(|()| cuMemFreeHost(host)),
        }
    }
}

/// Waits for the device from inside a release, which is made again later if that fails.
pub(crate) fn wait_for_current_device() -> Result<()> {
    doubles::unseen(free_a_scratch_block).map_err(again)
}

/// Destroys a handle whose library does not promise to wait for the work that uses it.
#[allow(dead_code, reason = "only optional features have such handles")]
#[inline]
pub(crate) fn after_its_work(destroy: impl FnOnce() -> Result<()>) -> Result<()> {
    match wait_for_current_device() {
        Err(error) if !error.is_sticky() => Err(error),
        _ => destroy(),
    }
}

/// What a release returns to be made again later.
pub(in crate::driver) fn not_here() -> Error {
    CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED.failure().into()
}

/// Has a release made again later, unless the device has failed for good.
pub(in crate::driver) fn again(error: Error) -> Error {
    if error.is_sticky() { error } else { not_here() }
}

/// Whether the driver refused only because of a callback or a capture that we do not know of. Any
/// other failure has been reported by another call already, or leaks the handle and no more.
pub(in crate::driver) fn is_wrong_place(error: &Error) -> bool {
    matches!(
        error.status(),
        Some(
            CUresult::CUDA_ERROR_NOT_PERMITTED
                | CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                | CUresult::CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
        )
    )
}
