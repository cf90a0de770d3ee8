//! Which stream cuFile is given for a transfer.
//!
//! Except beside test doubles, it is one of ours that is registered. cuFile frees its state for any other when
//! the last transfer there ends, and a call that is in progress then writes to freed memory. We cannot register
//! the program's own stream, since the program may do that itself, and deregistering waits for all its work.
//!
//! cuFile also aborts or mixes up bytes if a transfer ends before an older one on the same stream, which
//! happens if two threads call at once or the newer one is refused. Such transfers get different streams.

use std::sync::{Arc, Mutex};

use super::buffer::within;
use super::{cuFileStreamDeregister, cuFileStreamRegister};
use crate::Result;
use crate::driver::ownership::lock;
use crate::driver::work::{Lane, SideStream};
use crate::driver::{Context, Stream};

static CARRIERS: Mutex<Vec<Carrier>> = Mutex::new(Vec::new());

/// A registered stream, which carries the transfers of one of the program's streams at a time.
struct Carrier {
    side: Arc<SideStream>,
    lane: Lane,
    /// Each [`Ticket`] holds a clone.
    transfers: Arc<()>,
    /// So does a [`Call`].
    calls: Arc<()>,
}

/// A transfer's place on a carrier. It is kept until the transfer is waited for or dropped.
pub(super) struct Ticket {
    _transfer: Arc<()>,
}

/// The sole right to give cuFile a carrier's stream.
pub(super) struct Call {
    pub(super) side: Stream,
    _call: Arc<()>,
}

impl Ticket {
    /// Finds a carrier for a transfer on `stream`, or makes one.
    ///
    /// # Safety
    /// cuFile's driver must stay open for as long as the [`Call`].
    pub(super) unsafe fn take(stream: &Stream, may_be_refused: bool) -> Result<(Self, Call)> {
        let (context, lane) = (stream.context(), stream.lane());
        let mut carriers = lock(&CARRIERS);
        let shared = carriers.iter_mut().position(|it| !may_be_refused && it.can_share(lane));
        let found = shared.or_else(|| carriers.iter_mut().position(|it| it.is_idle_in(context)));
        let index: usize = match found {
            Some(index) => index,
            None => {
                drop(carriers);
                let carrier = Carrier::new(context, lane)?;
                carriers = lock(&CARRIERS);
                carriers.retain(|it| !it.side.has_ended());
                carriers.push(carrier);
                carriers.len() - 1
            }
        };
        let carrier: &mut Carrier = &mut carriers[index];
        carrier.lane = lane;
        // SAFETY: a lane is of one context, and only that or the driver's closing ends the stream.
        let side: Stream = unsafe { carrier.side.borrow(context) };
        let call = Call { side, _call: Arc::clone(&carrier.calls) };
        Ok((Self { _transfer: Arc::clone(&carrier.transfers) }, call))
    }
}

impl Carrier {
    fn new(context: &Context, lane: Lane) -> Result<Self> {
        // SAFETY: the stream is live, and no flag promises anything.
        let register = |raw| within(Some(context), || unsafe { cuFileStreamRegister(raw, 0) });
        // SAFETY: the driver's closing ends the stream first.
        let side = unsafe { SideStream::new(context, register, cuFileStreamDeregister) }?;
        Ok(Self { side, lane, transfers: Arc::default(), calls: Arc::default() })
    }

    fn can_share(&mut self, lane: Lane) -> bool {
        self.lane == lane && is_unused(&mut self.calls)
    }

    fn is_idle_in(&mut self, context: &Context) -> bool {
        self.side.is_of(context) && is_unused(&mut self.transfers) && is_unused(&mut self.calls)
    }
}

/// Unlike a look at the count, this also orders the last user's work before ours.
fn is_unused(users: &mut Arc<()>) -> bool {
    Arc::get_mut(users).is_some()
}

/// Comes before the closing of the driver, when no transfer is left.
pub(super) fn end_all() {
    let carriers: Vec<Carrier> = std::mem::take(&mut lock(&CARRIERS));
    carriers.iter().for_each(|it| it.side.end());
}
