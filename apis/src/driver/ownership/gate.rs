//! A lock that is held across calls into CUDA.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use super::{lock, thread};

/// Such a call can come back to us through a tracing subscriber or a test double, so a thread must
/// be able to tell that it is the holder.
pub(super) struct Gate {
    mutex: Mutex<()>,
    /// A thread compares it only with its own address, so it needs no ordering.
    holder: AtomicUsize,
}

pub(super) struct Closed<'a> {
    holder: &'a AtomicUsize,
    _guard: MutexGuard<'a, ()>,
}

impl Gate {
    pub(super) const fn new() -> Self {
        Self { mutex: Mutex::new(()), holder: AtomicUsize::new(0) }
    }

    pub(super) fn is_held_here(&self) -> bool {
        self.holder.load(Relaxed) == thread::address()
    }

    /// Waits for the gate, unless this thread has it already.
    pub(super) fn close(&self) -> Option<Closed<'_>> {
        (!self.is_held_here()).then(|| self.closed(lock(&self.mutex)))
    }

    pub(super) fn try_close(&self) -> Option<Closed<'_>> {
        self.mutex.try_lock().ok().map(|guard| self.closed(guard))
    }

    fn closed<'a>(&'a self, guard: MutexGuard<'a, ()>) -> Closed<'a> {
        self.holder.store(thread::address(), Relaxed);
        Closed { holder: &self.holder, _guard: guard }
    }
}

impl Drop for Closed<'_> {
    fn drop(&mut self) {
        self.holder.store(0, Relaxed);
    }
}
