//! Which transfers may share a stream's handle.
//!
//! cuFile keeps a queue for each handle. If its transfers end in another order than they entered it, cuFile
//! aborts or mixes up their bytes. So a handle takes one call at a time, and must mean one stream, which
//! that of a default stream does not: it means another in each context, or on each thread.

use std::sync::Mutex;

use crate::driver::Stream;
use crate::driver::ownership::lock;
use crate::driver::work::Lane;

static USES: Mutex<Vec<Use>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
struct Use {
    handle: usize,
    /// The stream whose transfers can join it. During a call, none can.
    admits: Option<Lane>,
}

/// Keeps its use in [`USES`].
struct Listed(Use);

/// A transfer's place in cuFile's queue, until the transfer has ended.
pub(super) struct Ticket {
    _listed: Listed,
    /// Keeps the handle from being given to another stream.
    _stream: Stream,
}

impl Ticket {
    /// Gives a ticket if the handle is free for `stream`, and a guard to keep until cuFile has been called.
    pub(super) fn take(stream: &Stream) -> Option<(Self, impl Sized + use<>)> {
        let handle: usize = stream.raw().addr();
        let [transfer, call] = [Some(stream.lane()), None].map(|admits| Use { handle, admits });
        let mut uses = lock(&USES);
        if uses.iter().any(|it| it.handle == handle && *it != transfer) {
            return None;
        }
        uses.extend([transfer, call]);
        Some((Self { _listed: Listed(transfer), _stream: stream.clone() }, Listed(call)))
    }
}

impl Drop for Listed {
    #[inline]
    fn drop(&mut self) {
        let mut uses = lock(&USES);
        if let Some(index) = uses.iter().position(|it| *it == self.0) {
            uses.swap_remove(index);
        }
    }
}
