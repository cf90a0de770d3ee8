//! Which transfers may share a stream's handle.
//!
//! cuFile keeps a queue for each handle, and aborts or mixes up bytes if a transfer ends before an older one.
//! That happens if two threads call at once, if cuFile refuses the newer one, and if the handle is that of a
//! default stream, which means another stream in each context or on each thread.
//!
//! A stream for each transfer would be simpler, but cuFile leaks memory for each stream that it is not told of.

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
    /// Gives a ticket if the handle can take the transfer, and a guard to keep until cuFile has been called.
    #[inline]
    pub(super) fn take(
        stream: &Stream,
        may_be_refused: bool,
    ) -> Option<(Self, impl Sized + use<>)> {
        let handle: usize = stream.raw().addr();
        let [transfer, call] = [Some(stream.lane()), None].map(|admits| Use { handle, admits });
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
