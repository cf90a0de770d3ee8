//! What keeps the owning types sound across threads, captures and callbacks.
//!
//! - [`guard`] keeps other threads' calls away from whatever a [`Capture`] involves.
//! - [`Releases`] is a context's queue of the releases that could not happen at their drop.

mod capture;
pub(super) mod doubles;
mod gate;
pub(super) mod guard;
mod insist;
mod later;
mod queue;
mod registrations;
mod releases;
mod slots;
pub(crate) mod thread;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) use self::capture::Capture;
pub(crate) use self::insist::Relaxed;
pub(super) use self::insist::insist;
pub(crate) use self::later::drop_later;
#[cfg(all(feature = "cufile", unix))]
pub(crate) use self::later::{catch_up_without_context, deregister_later_without_context};
pub(super) use self::queue::{Wait, is_overtaking};
#[allow(unused_imports, reason = "only optional features need it")]
pub(crate) use self::releases::after_its_work;
pub(crate) use self::releases::wait_for_current_device;
pub(super) use self::releases::{Kind, Releases, again, is_wrong_place, not_here};
pub(crate) use self::slots::Announcement;

/// No state here is left half changed by a panic, so a poisoned lock is as good as any.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It is never zero. Unlike a handle or an address, it is not used again.
pub(super) fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
