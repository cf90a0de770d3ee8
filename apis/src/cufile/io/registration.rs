//! A buffer's registration, and its end.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr;
use std::sync::Mutex;

use super::buffer::addresses;
use super::session::prepare;
use super::{Buffer, Driver, aliases, cuFileBufDeregister};
use crate::Result;
use crate::driver::Context;
use crate::driver::ownership::{deregister_later_without_context, lock, thread};

/// The first address and the size of each [`Entry`].
static SIZES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// The size of the registration that begins at `address`. It lasts while any of its bytes are claimed.
#[inline]
pub(super) fn size_at(address: usize) -> Option<usize> {
    lock(&SIZES).get(&address).copied()
}

/// Comes with the closing of the driver, which also ends the registrations that could not be undone.
#[inline]
pub(super) fn forget_all() {
    lock(&SIZES).clear();
}

/// Deregisters its memory on drop, or as soon after as can be.
pub(super) struct Registration {
    pub(super) entry: Entry,
    pub(super) may_be_aliased: bool,
}

/// Memory that cuFile knows.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) memory: Range<usize>,
    pub(super) context: Option<Context>,
    driver: Driver,
}

impl Registration {
    /// # Safety
    /// All of `buffer` must be registered, and be deregistered by nothing else.
    pub(super) unsafe fn new(driver: &Driver, buffer: &impl Buffer) -> Self {
        let (memory, context) = (addresses(buffer), buffer.context().cloned());
        let entry = Entry { memory, context, driver: driver.clone() };
        lock(&SIZES).insert(entry.memory.start, entry.memory.len());
        Self { entry, may_be_aliased: buffer.may_be_aliased() }
    }
}

impl Drop for Registration {
    #[inline]
    fn drop(&mut self) {
        match &self.entry.context {
            _ if self.may_be_aliased => aliases::end(self.entry.clone()),
            Some(context) if thread::is_free() => drop(context.run(self.entry.undoing())),
            None if thread::may_call().is_ok() => drop(self.entry.undoing()()),
            _ => self.entry.undo_later(),
        }
    }
}

impl Entry {
    #[inline]
    fn undoing(&self) -> impl Fn() -> Result<()> + Send + use<> {
        let (address, driver) = (self.memory.start, self.driver.clone());
        move || {
            let _open = &driver;
            lock(&SIZES).remove(&address);
            // SAFETY: the address is registered, a transfer in flight would own or claim the buffer,
            // and a later one waits for this.
            unsafe { cuFileBufDeregister(ptr::with_exposed_provenance(address)) }
        }
    }

    /// Has it undone before cuFile is next given its memory.
    #[inline]
    pub(super) fn undo_later(&self) {
        match &self.context {
            Some(context) => context.deregister_later(self.memory.clone(), self.undoing()),
            None => deregister_later_without_context(Box::new(self.undoing())),
        }
    }

    /// Does what [`undo_later`](Self::undo_later) has left, if this thread can.
    #[inline]
    pub(super) fn catch_up(&self) {
        match &self.context {
            Some(context) if thread::is_free() => drop(context.deregister_now()),
            Some(_) => {}
            None => drop(prepare()),
        }
    }
}
