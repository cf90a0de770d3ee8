//! A handle's end: the call that destroys it, and what that call has to wait for.

use std::any::Any;
use std::mem;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{self, AtomicBool, Ordering};
use std::thread::{self, ThreadId};

use crate::call::Result;

/// The most that a destructor may wait for.
#[derive(Clone, Copy, PartialEq)]
pub enum Waits {
    /// It returns at once.
    Never,
    /// For streams, in a way that does not disturb their captures.
    ForStreams,
    /// It may synchronise the whole context.
    Unknown,
}

/// Decides when the handles below a parent are destroyed.
pub trait Queue: Send + Sync {
    /// Has `release` run, now or later.
    fn submit(self: Arc<Self>, release: Release);
}

/// What a new handle depends on, as its parents report it.
#[derive(Default)]
pub struct Lineage {
    /// That of the first context.
    queue: Option<Arc<dyn Queue>>,
    other_contexts: Vec<Arc<dyn Queue>>,
    /// Whether one of them is a stream.
    pub has_stream: bool,
    pub(super) ancestors: Vec<Keeper>,
    /// Whether there is an ancestor that has no [`Keeper`], and that only a clone keeps alive.
    pub(super) has_hand_written: bool,
}

impl Lineage {
    /// The first context decides when the handle is destroyed, and any other is kept until then.
    pub fn add_context(&mut self, context: Arc<dyn Queue>) {
        match &self.queue {
            None => self.queue = Some(context),
            Some(first) if Arc::ptr_eq(first, &context) => {}
            Some(_) => self.other_contexts.push(context),
        }
    }
}

/// A destructor with its arguments.
pub struct Release {
    /// What its declaration promises.
    pub waits: Waits,
    /// Whether it may use a stream, which any capture could then include.
    pub has_stream: bool,
    /// The only thread that may run it, for a handle that is not `Send`.
    pub thread: Option<ThreadId>,
    destroy: Box<dyn FnMut() -> Result<()>>,
    /// They stay alive even if this is put off beyond the drop of the values that own them.
    _ancestors: Vec<Keeper>,
    /// Clones of the parents, for the ancestors that are not among those.
    parents: Option<Box<dyn Any>>,
    _other_contexts: Vec<Arc<dyn Queue>>,
}

// SAFETY: `destroy` holds only `Copy` values. It is called, and `parents` are dropped, only where the
// handle may be, and a handle that may be anywhere has parents that are `Send`.
unsafe impl Send for Release {}
// SAFETY: `&self` reaches neither.
unsafe impl Sync for Release {}

impl Release {
    /// Whether this thread may run it.
    pub fn is_home(&self) -> bool {
        self.thread.is_none_or(|thread| thread == thread::current().id())
    }

    /// Destroys the handle, or leaks it if this thread may not.
    ///
    /// # Safety
    /// Each earlier run must have been refused before it changed anything.
    pub unsafe fn run(&mut self) -> Result<()> {
        if self.is_home() { (self.destroy)() } else { Ok(()) }
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if self.parents.is_some() && !self.is_home() {
            mem::forget(self.parents.take());
        }
    }
}

/// Keeps a handle from being destroyed.
#[derive(Clone)]
pub struct Keeper(Arc<Kept>);

struct Kept {
    release: Option<Release>,
    queue: Option<Arc<dyn Queue>>,
    is_given_up: AtomicBool,
}

// Nothing in it is seen half changed.
impl UnwindSafe for Keeper {}
impl RefUnwindSafe for Keeper {}

impl Keeper {
    pub(super) fn new(
        Lineage { queue, other_contexts, has_stream, ancestors, .. }: Lineage,
        parents: Option<Box<dyn Any>>,
        waits: Waits,
        is_send: bool,
        destroy: Box<dyn FnMut() -> Result<()>>,
    ) -> Self {
        let thread = (!is_send).then(|| thread::current().id());
        let release = Some(Release {
            waits,
            has_stream,
            thread,
            destroy,
            _ancestors: ancestors,
            parents,
            _other_contexts: other_contexts,
        });
        Self(Arc::new(Kept { release, queue, is_given_up: AtomicBool::new(false) }))
    }

    pub(super) fn is_last(&self) -> bool {
        let is_last: bool = Arc::strong_count(&self.0) == 1;
        // What follows must come after the destructor of a child that has just let go.
        atomic::fence(Ordering::Acquire);
        is_last
    }

    pub(super) fn give_up(&self) {
        // The last owner reads it, and `Arc` orders that one after all others.
        self.0.is_given_up.store(true, Ordering::Relaxed);
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        match (self.release.take().filter(|_| !*self.is_given_up.get_mut()), self.queue.take()) {
            (Some(release), Some(queue)) => queue.submit(release),
            // SAFETY: this is its only run.
            (Some(mut release), None) => drop(unsafe { release.run() }),
            (None, _) => {}
        }
    }
}
