//! Which transfers may share a stream's handle.
//!
//! cuFile keeps a queue for each handle, and aborts or mixes up bytes if a transfer ends before an older one.
//! That happens if two threads call at once, if cuFile refuses the newer one, and if the handle is that of a
//! default stream, which means another stream in each context or on each thread.
//!
//! A stream for each transfer would be simpler, but cuFile leaks memory for each stream that it is not told of.

use std::sync::Mutex;

use crate::driver::ownership::lock;
use crate::driver::work::Lane;
use crate::driver::{CU_STREAM_PER_THREAD, Stream};

static USES: Mutex<Vec<Use>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
struct Use {
    handle: usize,
    /// Which stream a default stream's handle means.
    lane: Option<Lane>,
    is_a_call: bool,
}

/// Keeps its use in [`USES`].
struct Listed(Use);

/// A transfer's place in cuFile's queue. It is kept until the transfer is waited for or dropped.
pub(super) struct Ticket {
    _listed: Listed,
    /// Keeps the handle from being given to another stream.
    _stream: Stream,
}

impl Ticket {
    /// Gives a ticket if the handle can take the transfer, and a guard to keep until cuFile has been called.
    #[inline]
    pub(super) fn take(
        stream: &Stream,
        may_be_refused: bool,
    ) -> Option<(Self, impl Sized + use<>)> {
        let handle: usize = stream.raw().addr();
        let lane: Option<Lane> = (stream.raw() <= CU_STREAM_PER_THREAD).then(|| stream.lane());
        let [transfer, call] = [false, true].map(|is_a_call| Use { handle, lane, is_a_call });
        let mut uses = lock(&USES);
        if uses.iter().any(|it| it.handle == handle && (may_be_refused || *it != transfer)) {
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
        if let Some(index) = uses.iter().rposition(|it| *it == self.0) {
            uses.swap_remove(index);
        }
    }
}
