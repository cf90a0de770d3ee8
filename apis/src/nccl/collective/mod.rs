//! NCCL in safe Rust.
//!
//! Communicators are non-blocking, since only then can a call that waits for a peer be given up.

mod family;
mod group;
mod handle;
mod ledger;
mod operation;
mod shorthand;
mod submission;

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use self::family::{Family, Rank};
pub use self::group::Group;
use self::handle::Handle;
pub use self::operation::{Reducible, Reduction};
use super::{ncclComm_t, ncclGetUniqueId, ncclUniqueId};
use crate::driver::ownership::thread as this_thread;
use crate::driver::{Context, Event, Stream};
use crate::{Error, ErrorKind, Result};

/// The name of a communicator that is yet to be made. One rank makes it, and sends it to the others.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # use cuda_api::nccl::{Communicator,Reduction,UniqueId};
/// # fn run(context: &Context, rank: usize, ranks: usize) -> cuda_api::Result<()> {
/// // One process makes it, and sends these bytes to the others.
/// let bytes = UniqueId::new()?.to_bytes();
/// let limit = std::time::Duration::from_secs(60);
/// let communicator = Communicator::join(context, UniqueId::from_bytes(bytes), rank, ranks, limit)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UniqueId([u8; 128]);

impl UniqueId {
    /// A new one. This process then listens for the ranks.
    #[inline]
    pub fn new() -> Result<Self> {
        let mut id = ncclUniqueId::default();
        // SAFETY: it writes one identifier.
        unsafe { ncclGetUniqueId(&raw mut id) }.map(|()| Self(bytemuck::cast(id.internal)))
    }

    /// What to send.
    #[inline]
    pub fn to_bytes(self) -> [u8; 128] {
        self.0
    }

    /// The one that was sent.
    #[inline]
    pub fn from_bytes(bytes: [u8; 128]) -> Self {
        Self(bytes)
    }
}

/// One GPU's place among several that exchange data, which is called its rank.
///
/// All ranks must make matching calls in the same order. A call only queues its work, and
/// [`synchronize`](Self::synchronize) waits for that within the time limit. If that wait fails, or a
/// call does after NCCL has been given it, the communicator is aborted. Dropping the last of its ranks
/// in this process waits for their work, and aborts that after a minute. A graph that recorded a call
/// keeps the rank until the graph and the values that it keeps have been released.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # use cuda_api::nccl::{Communicator,Reduction,UniqueId};
/// # fn run(stream: &Stream, communicator: &Communicator, gradients: &mut DeviceBuffer<f32>) -> cuda_api::Result<()> {
/// communicator.all_reduce_in_place(stream, gradients, Reduction::Sum)?;
/// communicator.synchronize(stream)?;
/// # Ok(())
/// # }
/// ```
pub struct Communicator {
    handle: Rank,
    rank: usize,
    ranks: usize,
    time_limit: Duration,
    /// Dropped after the handle, which it then ends together with its peers'.
    family: Arc<Family>,
}

impl Communicator {
    /// Joins the communicator `id` as one of `rank_count` ranks, and waits until all have.
    ///
    /// # Errors
    /// An `Io` error of the kind `TimedOut` if that takes longer than `time_limit`, which then applies
    /// to each later call too.
    #[inline]
    pub fn join(
        context: &Context,
        id: UniqueId,
        rank: usize,
        rank_count: usize,
        time_limit: Duration,
    ) -> Result<Self> {
        Self::start(context, id, rank, rank_count, time_limit)?.into_ready()
    }

    /// Makes all ranks in this process, one for each context. To drive them from one thread, put their
    /// calls into a [`Group`].
    #[inline]
    pub fn for_contexts(contexts: &[Context], time_limit: Duration) -> Result<Vec<Self>> {
        let (id, ranks) = (UniqueId::new()?, contexts.len());
        let start = |(rank, context)| Self::start(context, id, rank, ranks, time_limit);
        let started = contexts.iter().enumerate().map(start).collect::<Result<Vec<_>>>()?;
        started.into_iter().map(Self::into_ready).collect()
    }

    #[inline]
    fn start(
        context: &Context,
        id: UniqueId,
        rank: usize,
        ranks: usize,
        time_limit: Duration,
    ) -> Result<Self> {
        ensure_rank(rank, ranks)?;
        if !this_thread::is_free() || !context.is_primary()? {
            let problem =
                "a communicator needs a primary context, and a thread that is not capturing";
            return Err(Error::invalid_argument(problem));
        }
        let (family, id) = (Family::of(id), ncclUniqueId { internal: bytemuck::cast(id.0) });
        let handle = family.join(context, rank, || Handle::start(context, id, rank, ranks))?;
        Ok(Self { handle, rank, ranks, time_limit, family })
    }

    #[inline]
    fn into_ready(self) -> Result<Self> {
        self.poll(|| Ok(true))?;
        Ok(self)
    }

    /// Its number, from zero.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    #[inline]
    pub fn rank_count(&self) -> usize {
        self.ranks
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.handle.context()
    }

    /// The handle, for the C API. It is null after an abort.
    #[inline]
    pub fn as_raw(&self) -> ncclComm_t {
        self.handle.lock().as_ref().map_or(std::ptr::null_mut(), Handle::as_raw)
    }

    /// Waits for the work that is on `stream`. Unlike the stream's own wait, this ends if a peer never comes.
    ///
    /// # Errors
    /// The communicator's failure, or an `Io` error of the kind `TimedOut`. It has then been aborted,
    /// and the results of its queued work are unspecified. A wait that is refused with
    /// `InvalidArgument`, as it is in a recording, aborts nothing.
    #[inline]
    pub fn synchronize(&self, stream: &Stream) -> Result<()> {
        let done: Event = stream.mark().inspect_err(|error| {
            if error.kind() != ErrorKind::InvalidArgument {
                self.abort().ok();
            }
        })?;
        self.poll(|| done.is_done())
    }

    /// Ends the queued work of all its ranks in this process, without the others' help. Their later
    /// calls fail, and so do the graphs that recorded one. Any thread can call this, also while
    /// another waits. After an error, the work may still be queued.
    #[inline]
    pub fn abort(&self) -> Result<()> {
        this_thread::may_call().and_then(|()| self.family.abort()).map(drop)
    }

    /// Waits until no call is in progress and `is_done` says so, and aborts if that fails.
    #[inline]
    fn poll(&self, is_done: impl Fn() -> Result<bool>) -> Result<()> {
        let ask = || Ok(self.live(&self.handle.lock())?.is_idle()? && is_done()?);
        within(self.time_limit, ask).inspect_err(|_| drop(self.abort()))
    }

    #[inline]
    fn live<'a>(&self, handle: &'a Option<Handle>) -> Result<&'a Handle> {
        self.family.aborted.ensure_standing()?;
        handle.as_ref().ok_or_else(|| Error::invalid_argument("the communicator was aborted"))
    }
}

impl fmt::Debug for Communicator {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {})", self.rank, self.ranks)
    }
}

#[inline]
fn ensure_rank(rank: usize, ranks: usize) -> Result<()> {
    if rank >= ranks {
        return Err(Error::invalid_argument(format_args!("there is no rank {rank} among {ranks}")));
    }
    Ok(())
}

/// Asks until the answer is yes. NCCL has no call that waits with a limit.
#[inline]
fn within(limit: Duration, mut ask: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !ask()? {
        match start.elapsed() {
            waited if waited >= limit => {
                let message = format!("the other ranks did not come within {limit:?}");
                return Err(io::Error::new(io::ErrorKind::TimedOut, message).into());
            }
            waited if waited < Duration::from_millis(10) => thread::yield_now(),
            _ => thread::sleep(Duration::from_micros(100)),
        }
    }
    Ok(())
}
