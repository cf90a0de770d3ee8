//! Where each call in progress says what it touches.
//!
//! A thread writes only to a slot of its own, so calls on different threads share no cache line. A
//! capture reads all slots, which is rare.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard};

use super::thread::{self, Turn};

#[derive(Default)]
#[repr(align(128))]
struct Slot {
    /// The first is zero between calls.
    keys: [AtomicUsize; 2],
    /// The turn at which the call is waiting, or zero if it is not. The guard's lock protects it.
    turn: AtomicU64,
    /// The number of the thread that has it.
    thread: AtomicU64,
}

impl Slot {
    fn touches(&self, key: usize) -> bool {
        let first = self.keys[0].load(SeqCst);
        first != 0 && [first, self.keys[1].load(Acquire)].contains(&key)
    }
}

struct Pool {
    all: Vec<&'static Slot>,
    unused: Vec<&'static Slot>,
}

fn pool() -> MutexGuard<'static, Pool> {
    static POOL: Mutex<Pool> = Mutex::new(Pool { all: Vec::new(), unused: Vec::new() });
    super::lock(&POOL)
}

thread_local! {
    /// It has no destructor, which would cost every call a check.
    static OWN: Cell<Option<&'static Slot>> = const { Cell::new(None) };
    static KEEPER: Keeper = const { Keeper };
}

/// Gives the thread's own slot back when the thread ends.
struct Keeper;

impl Drop for Keeper {
    fn drop(&mut self) {
        OWN.take().into_iter().for_each(give_back);
    }
}

#[cold]
fn give_back(slot: &'static Slot) {
    pool().unused.push(slot);
}

/// Says which things a call touches, until it is dropped.
pub(crate) struct Announcement {
    slot: &'static Slot,
    tenure: Tenure,
}

/// Calls can nest, as a derived method's arguments and a tracing subscriber make them do, and can come
/// while their thread is ending.
#[derive(Clone, Copy, PartialEq)]
enum Tenure {
    Own,
    /// The slot is for this call only.
    Lent,
    /// An outer call has announced the same in this slot, and outlasts this one.
    Repeated,
}

impl Announcement {
    /// Whatever is read with `SeqCst` afterwards is either up to date, or was written by a thread
    /// that will see this announcement. Neither key may be zero.
    #[inline]
    pub(super) fn new([first, second]: [usize; 2]) -> Self {
        match OWN.get() {
            Some(slot) if slot.keys[0].load(Relaxed) == 0 => {
                Self::fill(slot, Tenure::Own, [first, second])
            }
            own => Self::nested(own, [first, second]),
        }
    }

    #[inline]
    fn fill(slot: &'static Slot, tenure: Tenure, [first, second]: [usize; 2]) -> Self {
        slot.keys[1].store(second, Release);
        slot.keys[0].store(first, SeqCst);
        Self { slot, tenure }
    }

    #[cold]
    fn nested(own: Option<&'static Slot>, keys: [usize; 2]) -> Self {
        let has = |slot: &Slot, key: &usize| slot.keys.iter().any(|it| it.load(Relaxed) == *key);
        if let Some(slot) = own.filter(|slot| keys.iter().all(|key| has(slot, key))) {
            return Self { slot, tenure: Tenure::Repeated };
        }
        let is_lent = own.is_some() || KEEPER.try_with(|_| ()).is_err();
        let mut pool = pool();
        let slot = pool.unused.pop().unwrap_or_else(|| {
            let slot = Box::leak(Box::default());
            pool.all.push(slot);
            slot
        });
        slot.thread.store(thread::number(), Relaxed);
        if !is_lent {
            OWN.set(Some(slot));
        }
        Self::fill(slot, if is_lent { Tenure::Lent } else { Tenure::Own }, keys)
    }

    pub(super) fn is_outermost(&self) -> bool {
        self.tenure == Tenure::Own
    }

    pub(super) fn is_repeated(&self) -> bool {
        self.tenure == Tenure::Repeated
    }

    pub(super) fn set_waiting(&self, turn: Option<Turn>) {
        self.slot.turn.store(turn.unwrap_or(0), Relaxed);
    }
}

impl Drop for Announcement {
    #[inline]
    fn drop(&mut self) {
        if self.tenure != Tenure::Repeated {
            self.slot.keys[0].store(0, Release);
        }
        if self.tenure == Tenure::Lent {
            give_back(self.slot);
        }
    }
}

/// Whether a call that touches `key` is in progress, or has been waiting since before `turn`.
pub(super) fn is_touched(key: usize, turn: Turn) -> bool {
    pool().all.iter().any(|slot| slot.touches(key) && slot.turn.load(Relaxed) < turn)
}

/// Whether this thread is inside a call that touches `key`.
pub(super) fn is_touched_here(key: usize) -> bool {
    pool().all.iter().any(|slot| slot.thread.load(Relaxed) == thread::number() && slot.touches(key))
}
