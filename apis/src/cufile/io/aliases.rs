//! Memory that one value has registered while another transfers it.
//!
//! A transfer owns or borrows its buffer, but that does not keep an alias from ending its registration.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use super::Buffer;
use super::buffer::addresses;
use super::registration::Entry;
use crate::driver::Context;
use crate::driver::ownership::lock;

static ALIASES: Mutex<Aliases> = Mutex::new(Aliases { claimed: Vec::new(), ended: Vec::new() });

struct Aliases {
    claimed: Vec<Range<usize>>,
    /// Registrations that have been given up, and last until their memory is no longer claimed.
    ended: Vec<Entry>,
}

/// Keeps a buffer's registration for a transfer. It must be dropped before the buffer.
#[derive(Default)]
#[must_use]
pub(super) struct Claim(Option<Range<usize>>);

impl Claim {
    pub(super) fn of(buffer: &(impl Buffer + ?Sized)) -> Self {
        // A buffer that is only borrowed may have views, which could be registered.
        let has_aliases: bool = buffer.may_be_aliased() || buffer.context().is_some();
        let memory: Option<Range<usize>> = has_aliases.then(|| addresses(buffer));
        Self(memory.inspect(|memory| lock(&ALIASES).claimed.push(memory.clone())))
    }

    /// Whether its memory was still registered for another transfer's sake. The caller now has to undo that.
    #[inline]
    pub(super) fn take_over_registration(&self, context: Option<&Context>) -> bool {
        let Some(memory) = &self.0 else { return false };
        let is_same = |it: &mut Entry| it.memory == *memory && it.context.as_ref() == context;
        let taken: Option<Entry> = lock(&ALIASES).ended.extract_if(.., is_same).next();
        taken.is_some()
    }
}

impl Drop for Claim {
    #[inline]
    fn drop(&mut self) {
        let Some(memory) = &self.0 else { return };
        let mut aliases = lock(&ALIASES);
        if let Some(index) = aliases.claimed.iter().position(|it| it == memory) {
            aliases.claimed.swap_remove(index);
        }
        undo_unclaimed(aliases);
    }
}

/// Undoes a registration as soon as no transfer claims its memory.
#[inline]
pub(super) fn end(entry: Entry) {
    let mut aliases = lock(&ALIASES);
    aliases.ended.push(entry);
    undo_unclaimed(aliases);
}

#[inline]
fn undo_unclaimed(mut aliases: MutexGuard<'_, Aliases>) {
    let Aliases { claimed, ended } = &mut *aliases;
    let is_unclaimed = |Entry { memory, .. }: &mut Entry| {
        claimed.iter().all(|it| it.end <= memory.start || memory.end <= it.start)
    };
    let due: Vec<Entry> = ended.extract_if(.., is_unclaimed).collect();
    // Under the lock, so that a transfer which makes its claim next waits for them.
    due.iter().for_each(Entry::undo_later);
    drop(aliases);
    due.iter().for_each(Entry::catch_up);
}
