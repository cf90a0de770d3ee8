//! The private streams that carry transfers for the program's own.
//!
//! cuFile frees its state for an unregistered stream when the last transfer there ends, and a call that is in
//! progress then writes to freed memory. We cannot register the program's own stream, since the program may do
//! that itself, and deregistering waits for all its work.
//!
//! cuFile also aborts or mixes up bytes if two threads call at once with one stream, so a [`Call`] is exclusive.

use std::mem;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::buffer::within;
use super::{cuFileStreamDeregister, cuFileStreamRegister};
use crate::Result;
use crate::driver::ownership::lock;
use crate::driver::work::{Lane, SideStream};
use crate::driver::{Context, Stream};

/// A registered stream keeps the staging buffer that fitted its first transfer, and cuts each later one into
/// pieces of that size. By default, cuFile's buffers have these sizes and one larger.
const STAGING_SIZES: [usize; 2] = [4 << 10, 1 << 20];

/// The most carriers of one size in a context. cuFile has 64 buffers of some sizes, and then waits for ever.
const MOST: usize = 8;

static CARRIERS: Mutex<Vec<Carrier>> = Mutex::new(Vec::new());
static CALL_ENDED: Condvar = Condvar::new();

struct Carrier {
    side: Arc<SideStream>,
    /// How many of [`STAGING_SIZES`] are too small for its transfers.
    size_class: usize,
    /// The stream that its last transfer was for.
    lane: Lane,
    /// Each [`Ticket`] holds a clone.
    transfers: Arc<()>,
    is_in_a_call: bool,
}

/// Shows that a carrier has a transfer, until that is waited for or dropped.
pub(super) struct Ticket {
    _transfer: Arc<()>,
}

/// The sole right to give cuFile a carrier's stream.
pub(super) struct Call {
    side: Stream,
    carrier: Arc<SideStream>,
}

/// Chooses a carrier for a transfer of `size` bytes on `stream`. Where it can, it takes one on which the
/// transfer will wait for no other stream's.
///
/// # Safety
/// cuFile's driver must stay open for as long as the [`Call`].
pub(super) unsafe fn choose(stream: &Stream, size: usize) -> Result<(Ticket, Call)> {
    let (context, lane) = (stream.context(), stream.lane());
    let size_class: usize = STAGING_SIZES.partition_point(|&staging| staging < size);
    let fits = |it: &Carrier| it.size_class == size_class && it.side.is_of(context);
    let mut carriers = lock(&CARRIERS);
    loop {
        let is_full: bool = carriers.iter().filter(|it| fits(it)).count() == MOST;
        // Waiting for its own carrier keeps one stream from taking them all.
        let is_busy: bool =
            carriers.iter().any(|it| fits(it) && it.is_in_a_call && it.lane == lane);
        let free = carriers.iter_mut().filter(|it| fits(it) && !it.is_in_a_call && !is_busy);
        match free.min_by_key(|it| (it.strangers(lane), it.lane != lane)) {
            Some(best) if is_full || best.strangers(lane) == 0 => {
                (best.lane, best.is_in_a_call) = (lane, true);
                // SAFETY: it is of this context, and only that or the driver's closing ends it.
                let side: Stream = unsafe { best.side.borrow(context) };
                let ticket = Ticket { _transfer: Arc::clone(&best.transfers) };
                return Ok((ticket, Call { side, carrier: Arc::clone(&best.side) }));
            }
            None if is_full || is_busy => {
                carriers = CALL_ENDED.wait(carriers).unwrap_or_else(PoisonError::into_inner);
            }
            _ => {
                carriers.retain(|it| !it.side.has_ended());
                carriers.push(Carrier::new(context, size_class, lane)?);
            }
        }
    }
}

/// Comes before the closing of the driver, when no transfer is left.
pub(super) fn end_all() {
    let carriers: Vec<Carrier> = mem::take(&mut lock(&CARRIERS));
    carriers.iter().for_each(|it| it.side.end());
}

impl Carrier {
    fn new(context: &Context, size_class: usize, lane: Lane) -> Result<Self> {
        // SAFETY: the stream is live, and no flag promises anything.
        let register = |raw| within(Some(context), || unsafe { cuFileStreamRegister(raw, 0) });
        // SAFETY: the driver's closing ends the stream first.
        let side = unsafe { SideStream::new(context, register, cuFileStreamDeregister) }?;
        Ok(Self { side, size_class, lane, transfers: Arc::default(), is_in_a_call: false })
    }

    /// How many transfers it has that `lane` does not follow already.
    fn strangers(&self, lane: Lane) -> usize {
        if self.lane == lane { 0 } else { Arc::strong_count(&self.transfers) - 1 }
    }
}

impl AsRef<Stream> for Call {
    fn as_ref(&self) -> &Stream {
        &self.side
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let mut carriers = lock(&CARRIERS);
        if let Some(carrier) = carriers.iter_mut().find(|it| Arc::ptr_eq(&it.side, &self.carrier)) {
            carrier.is_in_a_call = false;
        }
        CALL_ENDED.notify_all();
    }
}
