//! Buffers that cuFile still knows, since they were given up where it could not be told.

use std::mem;
use std::sync::Mutex;

use super::gate::Gate;
use super::lock;
use super::queue::Release;
use crate::Result;

/// The calls that undo their registrations.
pub(super) struct Registrations {
    due: Mutex<Vec<Release>>,
    /// Closed while they are made, so that no thread goes on before another has finished them.
    undoing: Gate,
}

impl Registrations {
    pub(super) const fn new() -> Self {
        Self { due: Mutex::new(Vec::new()), undoing: Gate::new() }
    }

    #[cfg(all(feature = "cufile", unix))]
    pub(super) fn push(&self, undo: Release) {
        lock(&self.due).push(undo);
    }

    /// It waits for those that another thread is undoing.
    #[cfg(all(feature = "cufile", unix))]
    pub(super) fn is_empty(&self) -> bool {
        let _closed = self.undoing.close();
        lock(&self.due).is_empty()
    }

    pub(super) fn are_being_undone_here(&self) -> bool {
        self.undoing.is_held_here()
    }

    /// Has `run` make each call.
    pub(super) fn undo(&self, run: impl Fn(&mut Release) -> Result<()>) {
        let closed = self.undoing.close();
        let mut due = mem::take(&mut *lock(&self.due));
        due.iter_mut().for_each(|undo| drop(run(undo)));
        // What they hold may wait when it is dropped.
        drop((closed, due));
    }
}
