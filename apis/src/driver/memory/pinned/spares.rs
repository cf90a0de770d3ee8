//! Pinned memory that a context keeps for later, since pinning is slow and freeing waits.

use std::ffi::c_void;
use std::mem;
use std::sync::Mutex;

use crate::Result;
use crate::driver::ownership::{Kind, lock};
use crate::driver::{Context, cuMemFreeHost};

/// The most bytes that a context keeps.
const CAPACITY: usize = 256 << 20;

/// An allocation whose bytes are initialised.
#[derive(Clone, Copy)]
pub(super) struct Spare {
    start: *mut c_void,
    size: usize,
}

// SAFETY: it is only an address and a size.
unsafe impl Send for Spare {}
// SAFETY: as above.
unsafe impl Sync for Spare {}

impl Spare {
    pub(super) fn new(start: *mut c_void, size: usize) -> Self {
        Self { start, size }
    }

    /// Few sizes make a spare likely to fit: whole pages, in four steps to each doubling.
    pub(super) fn size_for(size: usize) -> usize {
        size.next_multiple_of((1 << size.ilog2().saturating_sub(2)).max(4096))
    }

    #[inline]
    pub(super) fn start(self) -> *mut c_void {
        self.start
    }

    pub(super) fn into_release(self) -> impl FnMut() -> Result<()> + Send {
        // SAFETY: its owner has given it up, and the driver waits for its context's work.
        move || unsafe { cuMemFreeHost(self.start()) }
    }
}

/// The oldest comes first. The lock is never held across a call, so a callback can take it.
#[derive(Default)]
pub(in crate::driver) struct Spares(Mutex<Vec<Spare>>);

impl Spares {
    pub(super) fn take(&self, size: usize) -> Option<Spare> {
        let mut spares = lock(&self.0);
        let index = spares.iter().rposition(|spare| spare.size == size)?;
        Some(spares.remove(index))
    }

    /// Keeps `spare`. Older ones that then have no room are left to a later call that can wait.
    pub(super) fn keep(&self, spare: Spare, context: &Context) {
        let (mut spares, mut room) = (lock(&self.0), CAPACITY);
        spares.push(spare);
        spares.reverse();
        let mut fits =
            |spare: &Spare| room.checked_sub(spare.size).map(|left| room = left).is_some();
        let surplus = Vec::from_iter(spares.extract_if(.., |spare| !fits(spare)));
        spares.reverse();
        drop(spares);
        release_later(surplus, context);
    }

    pub(in crate::driver::memory) fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub(in crate::driver::memory) fn empty(&self, context: &Context) {
        release_later(self.take_all(), context);
    }

    /// # Safety
    /// Their context must be current.
    pub(in crate::driver::memory) unsafe fn destroy(&self) {
        self.take_all().into_iter().for_each(|spare| drop(spare.into_release()()));
    }

    fn take_all(&self) -> Vec<Spare> {
        mem::take(&mut lock(&self.0))
    }
}

fn release_later(spares: Vec<Spare>, context: &Context) {
    let mut kind = Kind::WAITING;
    kind.may_be_captured = false;
    spares.into_iter().for_each(|spare| context.releases().push(kind, spare.into_release()));
}
