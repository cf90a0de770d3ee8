//! A thread's recording, and what the rest of the Rust API tells it.

use std::any::Any;
use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use super::branches::Branches;
use super::holdings::{Holdings, Kept};
use super::parameters::Argument;
use super::temporaries::Memory;
use crate::driver::memory::{Access, Allocation};
use crate::driver::ownership::guard::{Key, Subject};
use crate::driver::ownership::thread::{self, Recording};
use crate::driver::ownership::{Announcement, Capture, unique_number};
use crate::driver::{Event, Kernel, LaunchConfig, MemoryPool, PinnedBuffer, Stream};
use crate::{Error, Result};

/// Whether the program has vouched for work that we cannot see into.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trust {
    Checked,
    Unchecked,
}

pub(super) struct Recorder {
    /// These two come first, so that the driver's graphs go before the modules and handles that they name.
    #[cfg(feature = "extras")]
    pub(super) conditions: Option<super::condition::Conditions>,
    pub(super) branches: Branches,
    pub(super) memory: Memory,
    pub(super) holdings: Holdings,
    /// How many derived methods that are `recordable` the thread is in.
    permits: u32,
    /// The first thing that went wrong. The graph would lack it, even if the closure goes on.
    failure: Option<String>,
}

thread_local! {
    /// It has no destructor, so that it also works while a thread is ending.
    static RECORDER: Cell<ManuallyDrop<Option<Box<Recorder>>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
}

pub(super) fn exchange(recorder: Option<Box<Recorder>>, state: Recording) -> Option<Box<Recorder>> {
    state.set();
    ManuallyDrop::into_inner(RECORDER.replace(ManuallyDrop::new(recorder)))
}

#[inline]
pub(crate) fn is_active() -> bool {
    Recording::current() == Recording::Active
}

/// Gives `work` the recorder, which must be active. The calls that `work` makes are not recorded.
pub(super) fn aside<T>(work: impl FnOnce(&mut Recorder) -> T) -> T {
    struct Taken(Option<Box<Recorder>>);

    impl Drop for Taken {
        fn drop(&mut self) {
            exchange(self.0.take(), Recording::Active);
        }
    }

    work(Taken(exchange(None, Recording::Aside)).0.as_mut().expect("the thread is recording"))
}

/// Like [`aside`], for a step without which the recording fails.
pub(super) fn step<T>(work: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
    thread::may_call()?;
    aside(work).inspect_err(fail)
}

/// Has the recording, which must be active, end with an error.
#[cold]
pub(in crate::driver) fn fail(error: &Error) {
    aside(|recorder| _ = recorder.failure.get_or_insert_with(|| error.to_string()));
}

/// Fails with `reason` if this thread is recording.
#[inline]
pub(crate) fn forbid(reason: impl Display) -> Result<()> {
    if is_active() { refuse(&reason) } else { Ok(()) }
}

#[cold]
fn refuse(reason: &dyn Display) -> Result<()> {
    step(|_| Err(Error::invalid_argument(reason)))
}

/// Fails if this thread is recording and has not vouched for `what`.
#[inline]
pub(crate) fn forbid_unless_trusted(what: impl Display) -> Result<()> {
    if is_active() { refuse_unless_trusted(&what) } else { Ok(()) }
}

#[cold]
fn refuse_unless_trusted(what: &dyn Display) -> Result<()> {
    match aside(|recorder| recorder.holdings.is_unchecked) {
        true => Ok(()),
        false => refuse(&format_args!(
            "a graph cannot know what {what} uses, so that needs `record_unchecked`"
        )),
    }
}

/// Fails if this thread is recording, and the derived method that calls `what` is not `recordable`.
#[inline]
pub(in crate::driver) fn forbid_unless_permitted(stream: &Stream, what: &str) -> Result<()> {
    if is_active() { refuse_unless_permitted(stream, what) } else { Ok(()) }
}

#[cold]
fn refuse_unless_permitted(stream: &Stream, what: &str) -> Result<()> {
    if aside(|recorder| recorder.permits > 0 && recorder.stand_in(stream).is_some()) {
        return Ok(());
    }
    refuse(&format_args!("a graph cannot hold {what}, whose method is not `recordable`"))
}

impl Recorder {
    pub(super) fn new(trust: Trust, branches: Branches) -> Self {
        Self {
            branches,
            memory: Memory::default(),
            holdings: Holdings { is_unchecked: trust == Trust::Unchecked, ..Holdings::default() },
            permits: 0,
            failure: None,
            #[cfg(feature = "extras")]
            conditions: None,
        }
    }

    pub(super) fn ensure_intact(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(Error::invalid_argument(failure)))
    }

    /// The branch, if `stream` is its stand-in.
    fn stand_in(&self, stream: &Stream) -> Option<usize> {
        self.branches.find(stream).filter(|branch| self.branches.stand_in(*branch) == stream)
    }
}

impl Stream {
    /// The stream that takes its work: itself, or its stand-in if this thread is recording.
    #[inline]
    pub(crate) fn target(&self) -> Result<Cow<'_, Self>> {
        if is_active() { self.stand_in().map(Cow::Owned) } else { Ok(Cow::Borrowed(self)) }
    }

    #[cold]
    fn stand_in(&self) -> Result<Self> {
        step(|Recorder { branches, .. }| {
            branches.find_or_fork(self).map(|branch| branches.stand_in(branch).clone())
        })
    }

    /// Has the graph that this thread is recording keep what `value` gives, and drop it with itself.
    /// That drop, or an update, then waits for its replays. Outside a recording `value` is not called.
    ///
    /// This is for what a derived method or a C function needs again at each replay, such as a plan.
    #[inline]
    pub fn keep_for_replay<T: Any + Send + Sync>(&self, value: impl FnOnce() -> T) {
        if is_active() {
            let value = Arc::new(value());
            aside(|recorder| recorder.holdings.values.push(value));
        }
    }

    /// The stream for a derived method that is `recordable`.
    #[doc(hidden)]
    #[inline]
    pub fn __recordable(&self) -> Result<impl Deref<Target = Self>> {
        let permit = Permit(self.target()?);
        permit.count(1);
        Ok(permit)
    }
}

struct Permit<'a>(Cow<'a, Stream>);

impl Permit<'_> {
    #[inline]
    fn count(&self, change: i32) {
        if matches!(self.0, Cow::Owned(_)) && is_active() {
            aside(|recorder| recorder.permits = recorder.permits.saturating_add_signed(change));
        }
    }
}

impl Deref for Permit<'_> {
    type Target = Stream;

    #[inline]
    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl Drop for Permit<'_> {
    #[inline]
    fn drop(&mut self) {
        self.count(-1);
    }
}

/// Waits until no other thread's recording has the handle at `address`, and has this thread's take it.
/// It enters `stream` in the same step, since only an outermost call takes turns with captures.
#[allow(dead_code, reason = "no math library may be enabled")]
#[inline]
pub(crate) fn reserve(address: usize, stream: &Stream) -> Result<Announcement> {
    let key = Key { address, subject: Subject::Handle };
    Capture::claim(&[key])?;
    stream.enter_with(key)
}

// The functions below need an active recording.

/// Notes work on `stream`, which is a stand-in, that uses `allocation`.
pub(in crate::driver) fn note(
    allocation: &Allocation,
    stream: &Stream,
    access: Access,
) -> Result<()> {
    step(|recorder| {
        let unrecorded = || Error::invalid_argument("a graph cannot hold this use of a buffer");
        let branch = recorder.stand_in(stream).ok_or_else(unrecorded)?;
        recorder.memory.note(&mut recorder.branches, branch, allocation, access)
    })
}

pub(in crate::driver) fn allocate(
    stream: &Stream,
    pool: Option<&MemoryPool>,
    size: usize,
) -> Result<Allocation> {
    step(|recorder| recorder.memory.allocate(&mut recorder.branches, stream, pool, size))
}

pub(in crate::driver) fn record_event(stream: &Stream, event: &Event) -> Result<()> {
    step(|recorder| recorder.branches.record(stream, event))
}

pub(in crate::driver) fn wait_for_event(stream: &Stream, event: &Event) -> Result<()> {
    step(|recorder| recorder.branches.wait_for(stream, event))
}

/// Moves `buffer` into the graph, and gives its number there.
pub(in crate::driver) fn keep_pinned(buffer: PinnedBuffer<u8>) -> u64 {
    let number = unique_number();
    aside(|recorder| recorder.holdings.pinned.push((number, buffer)));
    number
}

pub(in crate::driver) fn keep_kernel(kernel: &Kernel) {
    aside(|Recorder { holdings: Holdings { kernels, .. }, .. }| {
        if kernels.iter().all(|kept| kept.as_raw() != kernel.as_raw()) {
            kernels.push(kernel.clone());
        }
    });
}

/// Notes the launch that `stream`, which is a stand-in, has just taken, so that it can be changed.
pub(in crate::driver) fn note_parameters(
    stream: &Stream,
    kernel: &Kernel,
    config: &LaunchConfig,
    arguments: Vec<Argument>,
) -> Result<()> {
    step(|recorder| recorder.holdings.launches.add(stream, kernel, config, arguments))
}

#[inline]
pub(crate) fn keep_handle(handle: Kept) {
    aside(|Recorder { holdings: Holdings { handles, .. }, .. }| {
        if !handles.iter().any(|kept| Arc::ptr_eq(kept, &handle)) {
            handles.push(handle);
        }
    });
}

#[cfg(feature = "nccl")]
pub(crate) fn lease(handle: Kept, context: &crate::driver::Context, until: &super::Revocation) {
    aside(|Recorder { holdings: Holdings { leases, .. }, .. }| {
        if !leases.iter().any(|lease| Arc::ptr_eq(&lease.handle, &handle)) {
            let (revocation, context) = (until.clone(), context.clone());
            leases.push(super::revocation::Lease { revocation, handle, context });
        }
    });
}
