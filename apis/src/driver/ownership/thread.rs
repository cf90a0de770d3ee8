//! What this thread is in the middle of, as far as that limits its calls.
//!
//! None of these thread-locals has a destructor, so they also work while a thread is ending.

use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};
use std::ptr;

use crate::__private::{contain, is_in_subscriber};
use crate::driver::recording::recorder;
use crate::{Error, Result};

/// A place in line. Captures, and calls that wait for them, take their turns in this order.
pub(in crate::driver) type Turn = u64;

type Task = Box<dyn FnOnce()>;

thread_local! {
    static CALLBACK: Cell<Option<Callback>> = const { Cell::new(None) };
    static CAPTURE: Cell<Option<Turn>> = const { Cell::new(None) };
    static RECORDING: Cell<Recording> = const { Cell::new(Recording::None) };
    static POSTPONED: RefCell<ManuallyDrop<Vec<Task>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// A user's closure that the driver calls, and which must not call the driver.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::driver) enum Callback {
    HostFunction,
    LogListener,
}

impl Callback {
    /// The one that this thread is in.
    #[inline]
    pub(in crate::driver) fn current() -> Option<Self> {
        CALLBACK.get()
    }

    /// Runs `body`, which must not unwind, as this kind of callback.
    #[inline]
    pub(in crate::driver) fn run(self, body: impl FnOnce()) {
        let outer = CALLBACK.replace(Some(self));
        body();
        CALLBACK.set(outer);
    }
}

/// Fails in a callback, where the driver would refuse a call or deadlock. It also fails in a tracing
/// subscriber that has interrupted a recording, whose work the graph could take without holding it.
#[inline]
pub(crate) fn may_call() -> Result<()> {
    if is_in_subscriber() && Recording::current() != Recording::None {
        return Err(Error::invalid_argument("a subscriber cannot call CUDA during a recording"));
    }
    Callback::current().map_or(Ok(()), |callback| Err(refusal(callback)))
}

#[cold]
fn refusal(callback: Callback) -> Error {
    Error::invalid_argument(match callback {
        Callback::HostFunction => "a host function cannot call CUDA",
        Callback::LogListener => "a log listener cannot call CUDA",
    })
}

/// Whether this thread may wait and free: it is in neither a callback nor a capture.
#[inline]
pub(crate) fn is_free() -> bool {
    Callback::current().is_none() && capture().is_none()
}

/// Fails unless it [is free](is_free): in a capture with `reason`, which also ends a recording.
#[inline]
pub(in crate::driver) fn ensure_free(reason: &str) -> Result<()> {
    may_call().and_then(|()| recorder::forbid(reason))?;
    capture().map_or(Ok(()), |_| Err(Error::invalid_argument(reason)))
}

/// The turn of the outermost capture that this thread is in.
#[inline]
pub(in crate::driver) fn capture() -> Option<Turn> {
    CAPTURE.get()
}

pub(super) fn begin_capture(turn: Turn) {
    CAPTURE.set(Some(turn));
}

/// What a thread's capture does with the work that the thread queues.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::driver) enum Recording {
    /// It takes only what is queued on its own streams, if there is a capture at all.
    None,
    /// It takes all of it.
    Active,
    /// It would, but this is its own housekeeping.
    Aside,
}

impl Recording {
    #[inline]
    pub(in crate::driver) fn current() -> Self {
        RECORDING.get()
    }

    pub(in crate::driver) fn set(self) {
        RECORDING.set(self);
    }
}

/// Has `task` run when this thread's capture has ended.
pub(crate) fn after_capture(task: impl FnOnce() + 'static) {
    POSTPONED.with_borrow_mut(|tasks| tasks.push(Box::new(task)));
}

pub(super) fn end_capture() {
    CAPTURE.set(None);
    for task in POSTPONED.with_borrow_mut(|tasks| mem::take(&mut **tasks)) {
        contain(task);
    }
}

/// An address that no other running thread has.
#[inline]
pub(in crate::driver) fn address() -> usize {
    CAPTURE.with(|capture| ptr::from_ref(capture).addr())
}

/// A number that no other thread has had, or will have.
pub(in crate::driver) fn number() -> u64 {
    thread_local!(static NUMBER: u64 = super::unique_number());
    NUMBER.with(|number| *number)
}
