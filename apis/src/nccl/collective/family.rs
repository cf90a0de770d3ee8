//! The ranks of one communicator that are in this process.
//!
//! They write straight into each other's buffers, and NCCL waits for all of them when one ends. So
//! they are checked, aborted and ended together.

use std::io;
use std::mem::{self, ManuallyDrop};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::handle::Handle;
use super::ledger::Ledger;
use super::{UniqueId, within};
use crate::driver::Context;
use crate::driver::ownership::lock;
use crate::driver::ownership::thread::is_free;
use crate::driver::recording::Revocation;
use crate::math::support::Exclusive;
use crate::{Error, Result};

/// An abort takes the handle.
pub(super) type Rank = Exclusive<Option<Handle>>;

#[derive(Default)]
pub(super) struct Family {
    /// Its lock is held for as long as an abort lasts.
    members: Mutex<Members>,
    pub(super) ledger: Mutex<Ledger>,
    pub(super) aborted: Revocation,
}

#[derive(Default)]
struct Members {
    ranks: Vec<Rank>,
    /// Whether an abort has been left to end by itself.
    may_be_running: bool,
    has_failed_to_abort: bool,
}

impl Family {
    #[inline]
    pub(super) fn of(id: UniqueId) -> Arc<Self> {
        static KNOWN: Mutex<Vec<(UniqueId, Weak<Family>)>> = Mutex::new(Vec::new());
        let mut known = lock(&KNOWN);
        known.retain(|(_, family)| family.strong_count() > 0);
        let same = known.iter().filter(|(other, _)| *other == id).find_map(|(_, it)| it.upgrade());
        same.unwrap_or_else(|| {
            let family = Arc::default();
            known.push((id, Arc::downgrade(&family)));
            family
        })
    }

    /// Adds the rank that `start` makes. The ledger learns of it first, since its peers can make calls
    /// as soon as NCCL has started it.
    #[inline]
    pub(super) fn join(
        &self,
        context: &Context,
        number: usize,
        start: impl FnOnce() -> Result<Handle>,
    ) -> Result<Rank> {
        lock(&self.ledger).join(number)?;
        let handle = start().inspect_err(|_| lock(&self.ledger).leave(number))?;
        let rank = Exclusive::new(context, Some(handle));
        let mut members = lock(&self.members);
        members.ranks.push(rank.clone());
        let peers = Vec::from_iter(members.ranks.iter().map(|it| it.context().clone()));
        drop(members);
        for peer in peers.iter().filter(|peer| *peer != context) {
            open_pool(peer, context).and(open_pool(context, peer))?;
        }
        Ok(rank)
    }

    /// Stops all their work, and says whether NCCL is known to be done with them. It is not if a
    /// graph has or had some of that work, since NCCL then waits for the graph to go.
    #[inline]
    pub(super) fn abort(&self) -> Result<bool> {
        let mut members = lock(&self.members);
        if members.has_failed_to_abort {
            return Err(io::Error::other("an earlier abort of the communicator failed").into());
        }
        members.may_be_running |= self.aborted.revoke("the communicator was aborted");
        let take =
            |rank: &Rank| Some((rank.context().clone(), ManuallyDrop::new(rank.lock().take()?)));
        let (contexts, handles): (Vec<_>, Vec<_>) = members.ranks.iter().filter_map(take).unzip();
        let mut outcome: Result<()> = Ok(());
        for (context, thread) in contexts.into_iter().zip(side_by_side(handles, Handle::abort)) {
            let ended: Result<()> = thread.map_err(Error::from).and_then(|thread| {
                if members.may_be_running {
                    self.join_at_the_end(context, thread);
                    return Ok(());
                }
                thread.join().map_err(|_| io::Error::other("the abort has panicked"))?
            });
            outcome = outcome.and(ended);
        }
        members.has_failed_to_abort = outcome.is_err();
        outcome.map(|()| !members.may_be_running)
    }

    /// Has the last drop wait for an abort, so that the process does not exit under it.
    #[inline]
    fn join_at_the_end(&self, context: Context, abort: JoinHandle<Result<()>>) {
        // After a fault the driver may never let go of the graph.
        const PATIENCE: Duration = Duration::from_secs(10);
        // The abort's own thread comes here if it was the context's last holder.
        let is_over =
            move || Ok(abort.is_finished() || abort.thread().id() == thread::current().id());
        self.aborted.finally(context, move || within(PATIENCE, &is_over));
    }
}

impl Drop for Family {
    #[inline]
    fn drop(&mut self) {
        let ranks = mem::take(&mut lock(&self.members).ranks);
        // A graph whose release was put off still holds its rank, which would then end alone and late.
        ranks.iter().for_each(|rank| rank.context().catch_up());
        if ranks.len() > 1 {
            let threads = side_by_side(ranks, drop);
            if is_free() {
                threads.into_iter().flatten().for_each(|thread| drop(thread.join()));
            }
        }
    }
}

/// Gives each item a thread. One that gets none is dropped here.
#[inline]
fn side_by_side<T: Send + 'static, R: Send + 'static>(
    items: Vec<T>,
    work: fn(T) -> R,
) -> Vec<io::Result<JoinHandle<R>>> {
    let start = |item: T| thread::Builder::new().name("nccl-end".into()).spawn(move || work(item));
    items.into_iter().map(start).collect()
}

/// NCCL enables peer access where there can be any, but that leaves pools out.
#[inline]
fn open_pool(of: &Context, to: &Context) -> Result<()> {
    match to.device()? {
        peer if peer.can_access(of.device()?)? => of.memory_pool()?.allow_access(peer),
        _ => Ok(()),
    }
}
