//! Releases that are waiting for a call that can make them.

use std::cell::Cell;
use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::ThreadId;

use super::lock;
use super::thread::Turn;
use crate::Result;

/// For how much a release may wait, or a call that makes releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::driver) enum Wait {
    Nothing,
    /// Whatever the drop of the program's own values does.
    Owners,
    /// All work in its context.
    Context,
    /// Work in other contexts too.
    Anything,
}

thread_local! {
    static LIMIT: Cell<Wait> = const { Cell::new(Wait::Anything) };
    /// How many batches of releases the thread is in.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Whether this thread is in a batch of releases that has interrupted another, and so overtakes the rest
/// of that one.
#[inline]
pub(in crate::driver) fn is_overtaking() -> bool {
    DEPTH.get() > 1
}

impl Wait {
    /// The most that a release on this thread may wait for now.
    pub(in crate::driver) fn limit() -> Self {
        LIMIT.get()
    }

    /// Runs `work` with this as the limit. A release can end the last use of its parent, whose own
    /// release may wait for more.
    pub(in crate::driver) fn limiting(self, work: impl FnOnce()) {
        struct Restore(Wait);
        impl Drop for Restore {
            fn drop(&mut self) {
                LIMIT.set(self.0);
                DEPTH.set(DEPTH.get() - 1);
            }
        }
        DEPTH.set(DEPTH.get() + 1);
        let _outer = Restore(LIMIT.replace(self));
        work();
    }
}

/// It is called with the context current.
pub(super) type Release = Box<dyn FnMut() -> Result<()> + Send>;

pub(super) struct Entry {
    /// It is called again if the driver says "not here".
    pub(super) release: Release,
    pub(super) wait: Wait,
    /// The captures that must have ended.
    pub(super) after: Vec<Turn>,
    pub(super) only_on: Option<ThreadId>,
}

/// Entries that several threads may run side by side. None is run or dropped while the lock is held.
pub(super) struct Queue {
    entries: Mutex<Vec<Entry>>,
    has_entries: AtomicBool,
}

impl Queue {
    pub(super) const fn new() -> Self {
        Self { entries: Mutex::new(Vec::new()), has_entries: AtomicBool::new(false) }
    }

    #[inline]
    pub(super) fn has_entries(&self) -> bool {
        self.has_entries.load(Ordering::SeqCst)
    }

    pub(super) fn push(&self, entry: Entry) {
        self.change(|entries| entries.push(entry));
    }

    /// Takes out what this thread can release now, beside the captures that are `running`.
    pub(super) fn take_due(&self, wait: Wait, running: impl FnOnce() -> Vec<Turn>) -> Vec<Entry> {
        if !self.has_entries() {
            return Vec::new();
        }
        let this_thread = Some(std::thread::current().id());
        self.change(|entries| {
            // Asked under the lock, so that no entry is newer than the answer.
            let running = running();
            let is_due = |entry: &mut Entry| {
                entry.wait <= wait
                    && !entry.after.iter().any(|capture| running.contains(capture))
                    && (entry.only_on.is_none() || entry.only_on == this_thread)
            };
            entries.extract_if(.., is_due).collect()
        })
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Entry>) -> T) -> T {
        let mut entries = lock(&self.entries);
        let result = change(&mut entries);
        self.has_entries.store(!entries.is_empty(), Ordering::SeqCst);
        result
    }
}

impl Drop for Queue {
    /// What is still left belongs to a borrowed context, which its owner may now destroy.
    fn drop(&mut self) {
        self.change(mem::take).into_iter().for_each(mem::forget);
    }
}
