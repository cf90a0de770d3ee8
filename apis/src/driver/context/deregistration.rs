//! Undoing cuFile's registrations of a context's memory, where that had to be put off.

use std::sync::{Arc, Mutex, Weak};

use super::{Context, Inner};
use crate::Result;
use crate::driver::ownership::{Wait, lock, thread};

/// The contexts that have put any off.
static CONTEXTS: Mutex<Vec<Weak<Inner>>> = Mutex::new(Vec::new());

impl Context {
    /// Has `undo` called before any later release of memory, for a thread that cannot call it now.
    pub(crate) fn deregister_later(&self, undo: impl FnMut() -> Result<()> + Send + 'static) {
        self.releases().push_registration(Box::new(undo));
        let (this, mut contexts) = (Arc::downgrade(&self.0), lock(&CONTEXTS));
        contexts.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&this));
        contexts.push(this);
        drop(contexts);
        if thread::capture().is_some() {
            let context: Self = self.clone();
            thread::after_capture(move || context.releases().catch_up(Wait::Context));
        }
    }

    /// Undoes the registrations that were put off, so that cuFile can be given their memory again.
    pub(crate) fn deregister_now(&self) -> Result<()> {
        self.releases().undo_registrations_or_refuse()
    }

    /// The same in every context, since a slice does not say whose pinned memory it may be.
    pub(crate) fn deregister_now_in_all() -> Result<()> {
        let all: Vec<Self> = lock(&CONTEXTS).iter().filter_map(Weak::upgrade).map(Self).collect();
        all.iter().try_for_each(Self::deregister_now)
    }
}
