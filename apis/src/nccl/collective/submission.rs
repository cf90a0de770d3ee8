//! Handing a group's calls to NCCL.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::MutexGuard;

use super::handle::Handle;
use super::ledger::Ledger;
use super::operation::Operation;
use super::{Communicator, within};
use crate::Result;
use crate::driver::Stream;
use crate::driver::memory::Usage;
use crate::driver::ownership::lock;
use crate::driver::recording::recorder;
use crate::nccl::{ncclGroupEnd, ncclGroupStart};

pub(super) struct Member<'a> {
    pub(super) on: &'a Communicator,
    pub(super) stream: &'a Stream,
    pub(super) operation: Operation<'a>,
}

impl<'a> Member<'a> {
    /// The stream that takes its work.
    #[inline]
    fn admit(&self) -> Result<Cow<'a, Stream>> {
        self.on.handle.admit(self.stream)?;
        if recorder::is_active() {
            if lock(&self.on.family.ledger).has_peers() {
                recorder::forbid_unless_trusted("a rank that has peers in its process")?;
            }
            recorder::lease(self.on.handle.kept(), self.on.context(), &self.on.family.aborted);
        }
        self.stream.target()
    }
}

/// Each of a group's ranks, once.
struct Locked<'a>(Vec<(&'a Communicator, MutexGuard<'a, Option<Handle>>)>);

impl<'a> Locked<'a> {
    #[inline]
    fn new(members: &[Member<'a>]) -> Result<Self> {
        let mut all = Vec::from_iter(members.iter().map(|member| member.on));
        // All threads lock them in this order.
        all.sort_by_key(|on| ptr::from_ref(*on));
        all.dedup_by_key(|on| ptr::from_ref(*on));
        let this = Self(all.into_iter().map(|on| (on, on.handle.lock())).collect());
        this.0.iter().try_for_each(|(on, handle)| on.live(handle).map(drop))?;
        Ok(this)
    }

    /// Returns when the work is on the streams.
    #[inline]
    fn issue(&self, members: &[Member<'_>], streams: &[Cow<'_, Stream>]) -> Result<()> {
        let issue = |(Member { on, operation, .. }, stream): (&Member<'_>, &Cow<'_, Stream>)| {
            let (_, handle) =
                self.0.iter().find(|(it, _)| ptr::eq(*it, *on)).expect("it is locked");
            let handle = on.live(handle)?.as_raw();
            // SAFETY: the handle is locked, and the views were checked and are in use on the stream.
            on.context().run(|| unsafe { operation.issue(handle, on.ranks, stream.raw()) })
        };
        // SAFETY: it takes nothing.
        unsafe { ncclGroupStart() }?;
        let issued = members.iter().zip(streams).try_for_each(issue);
        // SAFETY: this thread has started a group.
        issued.and(unsafe { ncclGroupEnd() }.map(drop))?;
        // Each round asks them all, since one may fail while another waits for it.
        let ask = |(on, handle): &(&Communicator, MutexGuard<'_, _>)| on.live(handle)?.is_idle();
        let limit = self.0.iter().map(|(on, _)| on.time_limit).min().unwrap_or_default();
        within(limit, || self.0.iter().try_fold(true, |are_idle, it| Ok(ask(it)? && are_idle)))
    }
}

/// The members must be of one family.
#[inline]
pub(super) fn submit(members: &[Member<'_>]) -> Result<()> {
    let Some(family) = members.first().map(|first| &first.on.family) else { return Ok(()) };
    let streams = members.iter().map(Member::admit).collect::<Result<Vec<_>>>()?;
    // NCCL records events of its own in a capture, and the driver crashes if another thread then does.
    let reserve = |(it, stream): (&Member<'_>, &Cow<'_, Stream>)| it.on.handle.reserve(stream);
    let _announced = members.iter().zip(&streams).map(reserve).collect::<Result<Vec<_>>>()?;
    let uses: Vec<Usage<'_, '_>> = announce(members, &streams)?;
    let locked = Locked::new(members)?;
    enter_in(&mut lock(&family.ledger), members)?;
    let queued = locked.issue(members, &streams);
    drop(locked);
    if queued.is_err() && !family.abort().unwrap_or(false) {
        // NCCL's thread could still queue the work.
        uses.iter().for_each(Usage::leak);
    }
    if queued.is_ok() && recorder::is_active() {
        // A graph's edges between these uses were drawn before the work was there, and so miss it.
        announce(members, &streams)?;
    }
    queued
}

/// Puts each member's stream behind the earlier uses of its buffers.
#[inline]
fn announce<'a, 's>(
    members: &[Member<'a>],
    streams: &'s [Cow<'_, Stream>],
) -> Result<Vec<Usage<'a, 's>>> {
    let mut uses: Vec<Usage<'a, 's>> = Vec::new();
    for (Member { operation, .. }, stream) in members.iter().zip(streams) {
        for (view, is_written) in [(operation.from, false), (operation.to, true)] {
            uses.extend(view.map(|view| Usage::of(stream, view, is_written)).transpose()?);
        }
    }
    Ok(uses)
}

/// Notes all of the calls, or else none.
#[inline]
fn enter_in(ledger: &mut Ledger, members: &[Member<'_>]) -> Result<()> {
    let mut ranks: BTreeMap<usize, Vec<&Operation<'_>>> = BTreeMap::new();
    for Member { on, operation, .. } in members {
        ranks.entry(on.rank).or_default().push(operation);
    }
    let mut draft: Ledger = ledger.clone();
    ranks.iter().try_for_each(|(rank, calls)| draft.enter(*rank, calls))?;
    *ledger = draft;
    Ok(())
}
