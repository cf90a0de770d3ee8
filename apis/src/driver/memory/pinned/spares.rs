//! Pinned memory that a context keeps for later, since pinning is slow and freeing waits.

use std::ffi::c_void;
use std::mem;
use std::sync::Mutex;

use crate::Result;
use crate::driver::ownership::{Kind, is_wrong_place, lock, thread};
use crate::driver::work::destroy_event;
use crate::driver::{CUevent, Context, Event, cuEventQuery, cuMemFreeHost};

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

/// Memory that work before an event may still be using. The event is raw, since an `Event` in here
/// would keep its context alive.
struct Busy {
    spares: Vec<Spare>,
    done: CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Busy {}

/// No lock is held across a call, so a callback can take them.
#[derive(Default)]
pub(in crate::driver) struct Spares {
    /// The oldest comes first.
    free: Mutex<Vec<Spare>>,
    busy: Mutex<Vec<Busy>>,
}

impl Spares {
    pub(super) fn take(&self, size: usize) -> Option<Spare> {
        let mut spares = lock(&self.free);
        let index = spares.iter().rposition(|spare| spare.size == size)?;
        Some(spares.remove(index))
    }

    /// Keeps `spare`. Older ones that then have no room are left to a later call that can wait.
    pub(super) fn keep(&self, spare: Spare, context: &Context) {
        let (mut spares, mut room) = (lock(&self.free), CAPACITY);
        spares.push(spare);
        spares.reverse();
        let mut fits =
            |spare: &Spare| room.checked_sub(spare.size).map(|left| room = left).is_some();
        let surplus = Vec::from_iter(spares.extract_if(.., |spare| !fits(spare)));
        spares.reverse();
        drop(spares);
        release_later(surplus, context);
    }

    /// Keeps `spares` out of use until `done` is.
    pub(super) fn keep_after(&self, spares: Vec<Spare>, done: Event) {
        if !spares.is_empty() {
            let busy = Busy { spares, done: done.into_raw() };
            lock(&self.busy).push(busy);
        }
    }

    /// Frees for use the memory whose work has finished. A capturing thread cannot, so it calls this
    /// before it begins.
    pub(in crate::driver) fn reclaim(&self, context: &Context) {
        // Asking would end a capture.
        if lock(&self.busy).is_empty() || !thread::is_free() {
            return;
        }
        let Ok(_current) = context.make_current_for_now() else { return };
        let mut busy = mem::take(&mut *lock(&self.busy));
        // SAFETY: the event is ours.
        let is_done =
            |it: &mut Busy| unsafe { cuEventQuery(it.done) }.is_ok_and(|it| it.is_success());
        busy.extract_if(.., is_done)
            .flat_map(|it| self.retire(it))
            .for_each(|it| self.keep(it, context));
        lock(&self.busy).append(&mut busy);
    }

    pub(in crate::driver::memory) fn is_empty(&self) -> bool {
        lock(&self.free).is_empty() && lock(&self.busy).is_empty()
    }

    pub(in crate::driver::memory) fn empty(&self, context: &Context) {
        if let Ok(_current) = context.make_current_for_now() {
            release_later(self.take_all(), context);
        }
    }

    /// # Safety
    /// Their context must be current.
    pub(in crate::driver::memory) unsafe fn destroy(&self) {
        self.take_all().into_iter().for_each(|spare| drop(spare.into_release()()));
    }

    /// All memory, for a release that waits for the device. The context must be current.
    fn take_all(&self) -> Vec<Spare> {
        let (busy, free) = (mem::take(&mut *lock(&self.busy)), mem::take(&mut *lock(&self.free)));
        busy.into_iter().flat_map(|it| self.retire(it)).chain(free).collect()
    }

    /// Its memory, for a caller that has made the context current, and knows or sees to the work's end.
    /// An event that cannot be destroyed here stays for a later call.
    fn retire(&self, Busy { spares, done }: Busy) -> Vec<Spare> {
        // SAFETY: the event is ours.
        if unsafe { destroy_event(done) }.is_err_and(|error| is_wrong_place(&error)) {
            lock(&self.busy).push(Busy { spares: Vec::new(), done });
        }
        spares
    }
}

fn release_later(spares: Vec<Spare>, context: &Context) {
    let mut kind = Kind::WAITING;
    kind.may_be_captured = false;
    spares.into_iter().for_each(|spare| context.releases().push(kind, spare.into_release()));
}
