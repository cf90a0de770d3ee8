//! Streams.

use std::sync::{Arc, Weak};

use cuda_api::driver::{Context, Stream};

use super::{Operation, operation, unique};
use crate::random::turn::{Actor, Expectation, Outcome, Stop, Turn};
use crate::random::world::{Object, World};
use crate::random::{is_sanitized, report};
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(new_stream, [4, 2, 1]).at_the_start(3),
    operation!(borrow_stream, [2, 2, 1]).retires(),
    operation!(outlive_a_borrowed_stream, [1, 1, 1]).retires(),
    operation!(readopt_stream, [1, 1, 1]).retires(),
    operation!(synchronize_stream, [5, 1, 1]),
    operation!(await_stream, [4, 1, 1]),
    operation!(query_stream, [4, 1, 1]),
];

/// A stream, and what the program knows about it.
pub(in crate::random) struct Lane {
    pub(in crate::random) stream: Stream,
    pub(in crate::random) identity: Identity,
    /// The stream that this one borrows. It is dropped second.
    owner: Option<Lender>,
}

/// In a callback an alias cannot wait for other threads' calls, so its owner must stay for longer.
struct Lender(Arc<Lane>, Weak<World>);

impl Drop for Lender {
    fn drop(&mut self) {
        if let Some(world) = self.1.upgrade().filter(|_| Actor::is_in_a_callback()) {
            world.keep_lender(self.0.clone());
        }
    }
}

/// The same for a stream and its aliases.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::random) struct Identity {
    pub(super) context: usize,
    pub(super) kind: Kind,
    number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Blocking,
    NonBlocking,
    Legacy,
    PerThread,
}

impl Identity {
    /// Whether it means the same stream on every thread.
    pub(in crate::random) fn is_shared(self) -> bool {
        self.kind != Kind::PerThread
    }

    /// Whether work on `later` follows earlier work on this stream by itself.
    pub(in crate::random) fn goes_before(self, later: Self) -> bool {
        let kinds = [self.kind, later.kind];
        self == later && self.is_shared()
            || kinds.contains(&Kind::Legacy) && !kinds.contains(&Kind::NonBlocking)
    }
}

impl Lane {
    pub(super) fn new(stream: Stream, kind: Kind) -> Self {
        let number = if matches!(kind, Kind::Legacy | Kind::PerThread) { 0 } else { unique() };
        let identity = Identity { context: stream.context().as_raw().addr(), kind, number };
        Self { stream, identity, owner: None }
    }

    pub(super) fn legacy(context: &Context) -> Self {
        Self::new(Stream::legacy(context), Kind::Legacy)
    }
}

impl Object for Lane {
    const NAME: &'static str = "stream";
    const SLOTS: usize = 4;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::Stream]
    }
}

impl Turn<'_> {
    /// Some stream. In a capture, it is mostly the captured one.
    pub(super) fn lane(&mut self) -> Outcome<Arc<Lane>> {
        let strays = self.one_in(6);
        match self.actor.recordings.last() {
            Some(recording) if !strays => Ok(recording.focus.clone()),
            _ => self.get(),
        }
    }
}

fn new_stream(turn: &mut Turn) -> Outcome {
    use Kind::*;
    let context = turn.context()?;
    let per_thread = if is_sanitized() { Blocking } else { PerThread };
    let kind = turn.choose([
        Blocking,
        Blocking,
        NonBlocking,
        NonBlocking,
        NonBlocking,
        Legacy,
        per_thread,
    ]);
    let stream = match kind {
        Blocking => Stream::new(&context)?,
        NonBlocking => {
            let priority = turn.dice.i32(-1..=0);
            let stream = context.stream_with_priority(priority)?;
            assert_eq!(stream.priority()?, priority);
            stream
        }
        Legacy => Stream::legacy(&context),
        PerThread => context.per_thread_stream(),
    };
    turn.put(Lane::new(stream, kind))
}

fn borrow_stream(turn: &mut Turn) -> Outcome {
    let (owner, other) = (turn.lane()?, turn.context()?);
    let context = if other == *owner.stream.context() { &other } else { owner.stream.context() };
    // SAFETY: the alias holds its owner.
    let stream = unsafe { Stream::borrow_raw(context, owner.stream.as_raw()) };
    let (identity, world) = (owner.identity, Arc::downgrade(&turn.actor.world));
    turn.put(Lane { stream, identity, owner: Some(Lender(owner, world)) })
}

fn outlive_a_borrowed_stream(turn: &mut Turn) -> Outcome {
    let owner = turn.lane()?;
    if matches!(owner.identity.kind, Kind::Legacy | Kind::PerThread) {
        return Err(Stop::Skipped);
    }
    // SAFETY: the owner outlives the result, though not its clone.
    let clone =
        unsafe { Stream::borrow_raw(owner.stream.context(), owner.stream.as_raw()) }.clone();
    drop(owner);
    match clone.synchronize().must_be_refused() {
        Err(Stop::Refused) => Ok(()),
        other => other,
    }
}

fn readopt_stream(turn: &mut Turn) -> Outcome {
    // There it would panic if a buffer has a clone of the stream.
    if turn.actor.is_confined() {
        return Err(Stop::Skipped);
    }
    let lane = turn.take::<Lane>()?;
    if lane.owner.is_some() || matches!(lane.identity.kind, Kind::Legacy | Kind::PerThread) {
        return Err(Stop::Skipped);
    }
    let context = lane.stream.context().clone();
    // Another thread's capture may keep the stream for longer than this one waits.
    let kept = turn.actor.world.setting.has_captures.then_some("a clone may still be using it");
    let raw = report::allowing(kept, || lane.stream.into_raw()).ok_or(Stop::Refused)?;
    // SAFETY: the handle was just given up.
    let stream = unsafe { Stream::from_raw(&context, raw) };
    turn.put(Lane { stream, ..lane })
}

fn await_stream(turn: &mut Turn) -> Outcome {
    let done = turn.lane()?.stream.done();
    Ok(turn.await_or_cancel(done).unwrap_or(Ok(()))?)
}

fn synchronize_stream(turn: &mut Turn) -> Outcome {
    Ok(turn.lane()?.stream.synchronize()?)
}

fn query_stream(turn: &mut Turn) -> Outcome {
    let lane = turn.lane()?;
    let is_capturing = lane.stream.is_capturing()?;
    assert!(is_capturing || turn.actor.is_tainted || turn.recording_of(&lane).is_none());
    Ok(lane.stream.is_done().map(drop)?)
}
