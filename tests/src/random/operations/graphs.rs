//! Captures and graphs.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, Weak};

use cuda_api::driver::{CUresult, Event, Graph};
use cuda_api::{Error, Result};

use super::streams::Kind;
use super::{Lane, Operation, Place, operation};
use crate::random::Driver;
use crate::random::shadow::{Change, Effect, Recording};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(capture, [16, 2, 1]).captures().with_body(|_| Place::Capture),
    operation!(fork, [0, 16, 0]).with_body(|place| place),
    operation!(replay, [14, 1, 1]),
    operation!(readopt_graph, [1, 1, 1]),
];

struct Replay {
    graph: Mutex<Graph>,
    effects: Vec<Effect>,
    /// Whether all its work is in the graph's own context, whose drops wait for it.
    is_local: bool,
    /// Whether the program left its branches unordered, to which the simulator would object.
    may_race: bool,
}

impl Object for Replay {
    const NAME: &'static str = "graph";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::GraphExec]
    }
}

impl Turn<'_> {
    /// Like [`submit`](Self::submit), for work that a healthy capture must accept.
    pub(super) fn submit_capturable(
        &mut self,
        lane: &Arc<Lane>,
        effect: Effect,
        call: impl FnOnce() -> Result<()>,
    ) -> Outcome {
        let must_succeed = self.recording_of(lane).is_some() && !self.actor.is_tainted;
        let outcome = self.submit(lane, &[effect], call);
        if let (true, Err(Stop::Failed(error))) = (must_succeed, &outcome) {
            assert!(self.actor.is_to_be_expected(error), "a capture refused its work: {error}");
        }
        outcome
    }
}

/// A capture must succeed if all its calls did, whatever was dropped in it or beside it.
fn capture(turn: &mut Turn) -> Outcome {
    let (lane, gives_up) = (turn.get::<Lane>()?, turn.one_in(10));
    let depth = turn.actor.recordings.len();
    let work = |_: &_| {
        turn.actor.recordings.push(Recording {
            focus: lane.clone(),
            members: vec![lane.identity],
            events: Vec::new(),
            effects: Vec::new(),
            may_race: false,
        });
        turn.run_body();
        if gives_up { Err(Error::invalid_argument("the capture gives up")) } else { Ok(()) }
    };
    let captured = panic::catch_unwind(AssertUnwindSafe(|| Graph::capture(&lane.stream, work)));
    let recording = turn.actor.recordings.drain(depth..).next();
    let is_tainted = turn.actor.is_tainted;
    turn.actor.is_tainted &= depth > 0;

    let captured = captured.unwrap_or_else(|payload| panic::resume_unwind(payload));
    let Some(Recording { members, mut effects, may_race, .. }) = recording else {
        return captured.map(drop).excused_if(lane.identity.kind == Kind::Legacy);
    };
    let status = captured.as_ref().err().and_then(|error| error.status());
    let is_unjoined = may_race && status == Some(CUresult::CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    let graph = captured.excused_if(gives_up || is_tainted || is_unjoined)?;
    assert!(!gives_up, "a capture ignored its closure's error");
    if may_race || is_tainted {
        effects.iter_mut().for_each(|effect| effect.change = Change::Spoil);
    }
    let is_local = members.iter().all(|member| member.context == lane.identity.context);
    turn.put(Replay {
        graph: Mutex::new(graph),
        effects,
        is_local,
        may_race: may_race || is_tainted,
    })
}

/// Runs the body on a second stream, which then joins the first again.
fn fork(turn: &mut Turn) -> Outcome {
    let branch = turn.get::<Lane>()?;
    let trunk = turn.actor.recordings.last().ok_or(Stop::Skipped)?.focus.clone();
    hand_over(turn, &trunk, &branch)?;
    turn.run_body();
    hand_over(turn, &branch, &trunk)
}

fn hand_over(turn: &mut Turn, from: &Lane, to: &Arc<Lane>) -> Outcome {
    let event = Event::new(from.stream.context())?;
    from.stream.record(&event)?;
    to.stream.wait_for(&event)?;
    let recording = turn.actor.recordings.last_mut().unwrap();
    recording.members.push(to.identity);
    recording.focus = to.clone();
    Ok(())
}

fn replay(turn: &mut Turn) -> Outcome {
    let (lane, replay) = (turn.lane()?, turn.get::<Replay>()?);
    let mut graph = replay.graph.try_lock().map_err(|_| Stop::Skipped)?;
    let is_watched = turn.actor.world.machine.driver == Driver::Simulated;
    if !replay.is_local
        || (replay.may_race && is_watched)
        || graph.context() != lane.stream.context()
    {
        return Err(Stop::Skipped);
    }
    let _kernels = upgrade(replay.effects.iter().flat_map(|effect| &effect.kernels))?;
    let buffers = upgrade(replay.effects.iter().flat_map(|effect| &effect.buffers))?;
    let _locks = buffers.iter().map(|buffer| buffer.lock()).collect::<Outcome<Vec<_>>>()?;
    // SAFETY: all that it uses is held until it is queued, and their drops wait for this stream.
    turn.submit(&lane, &replay.effects, || unsafe { graph.launch(&lane.stream) })
}

/// Each of these once, if all are still there.
fn upgrade<'a, T: 'a>(all: impl Iterator<Item = &'a Weak<T>>) -> Outcome<Vec<Arc<T>>> {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|weak| weak.as_ptr());
    all.dedup_by_key(|weak| weak.as_ptr());
    all.into_iter().map(|weak| weak.upgrade().ok_or(Stop::Skipped)).collect()
}

fn readopt_graph(turn: &mut Turn) -> Outcome {
    let replay = turn.take::<Replay>()?;
    let graph = replay.graph.into_inner().unwrap();
    let context = graph.context().clone();
    // SAFETY: the handle was just given up.
    let graph = unsafe { Graph::from_raw(&context, graph.into_raw()) };
    turn.put(Replay { graph: Mutex::new(graph), ..replay })
}
