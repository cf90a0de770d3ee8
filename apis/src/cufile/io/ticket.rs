//! One transfer at a time for each stream's handle.
//!
//! cuFile keeps a queue for each handle, and aborts or mixes up bytes if a transfer ends before an older one.
//! That happens if two threads call at once, if cuFile refuses the newer one, and if the handle is that of a
//! default stream, which means another stream in each context or on each thread.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::driver::Stream;
use crate::driver::ownership::lock;

static TAKEN: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// The right to give cuFile a stream's handle. It keeps the stream, so that no new one gets that handle.
pub(super) struct Ticket(Stream);

impl Ticket {
    pub(super) fn take(stream: &Stream) -> Option<Self> {
        let is_free: bool = lock(&TAKEN).insert(stream.raw().addr());
        is_free.then(|| Self(stream.clone()))
    }
}

impl Drop for Ticket {
    #[inline]
    fn drop(&mut self) {
        lock(&TAKEN).remove(&self.0.raw().addr());
    }
}
