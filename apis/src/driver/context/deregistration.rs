//! Undoing cuFile's registrations of a context's memory, where that had to be put off.

use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use super::Context;
use crate::Result;
use crate::driver::ownership::{Releases, lock, thread};

/// The addresses that are still to be deregistered, and whose they are.
static DUE: Mutex<Vec<(Range<usize>, Weak<Releases>)>> = Mutex::new(Vec::new());

/// Keeps its addresses in [`DUE`].
struct Listed(Range<usize>);

impl Listed {
    fn new(memory: Range<usize>, owner: &Arc<Releases>) -> Self {
        lock(&DUE).push((memory.clone(), Arc::downgrade(owner)));
        Self(memory)
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&DUE).retain(|(memory, _)| *memory != self.0);
    }
}

impl Context {
    /// Has `undo` called before any later release of memory, for a thread that cannot call it now.
    pub(crate) fn deregister_later(
        &self,
        memory: Range<usize>,
        mut undo: impl FnMut() -> Result<()> + Send + 'static,
    ) {
        let mut listed: Option<Listed> = Some(Listed::new(memory, &self.0.releases));
        self.releases().push_registration(Box::new(move || {
            let _until_it_is_undone = listed.take();
            undo()
        }));
        if thread::capture().is_some() {
            let context: Self = self.clone();
            thread::after_capture(move || drop(context.deregister_now()));
        }
    }

    /// Undoes the registrations that were put off, so that cuFile can be given their memory again.
    pub(crate) fn deregister_now(&self) -> Result<()> {
        self.releases().undo_registrations_or_refuse()
    }

    /// The same, only if these addresses are concerned, which may be any context's. The caller's loan of
    /// them keeps that context alive, so this never becomes its last holder.
    pub(crate) fn deregister_slice_now(slice: Range<usize>) -> Result<()> {
        let overlaps = |memory: &Range<usize>| memory.start < slice.end && slice.start < memory.end;
        let owner: Option<Arc<Releases>> = lock(&DUE)
            .iter()
            .filter(|(memory, _)| !slice.is_empty() && overlaps(memory))
            .find_map(|(_, owner)| owner.upgrade());
        owner.map_or(Ok(()), |owner| owner.undo_registrations_or_refuse())
    }
}
