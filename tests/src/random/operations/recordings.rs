//! Recorded graphs.

use std::sync::{Arc, Mutex, MutexGuard};

use cuda_api::driver::{
    DeviceBuffer, LaunchConfig, Parameter, Pending, PinnedBuffer, RecordedGraph, Stream,
};
use cuda_api::{Error, ErrorKind, Result};

use super::allocations::HELD;
#[cfg(feature = "math")]
use super::math;
use super::streams::Kind;
use super::{Lane, Operation, Place, operation};
use crate::Kernels;
use crate::random::is_sanitized;
use crate::random::shadow::{Buffer, Change, Effect, check};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(record_a_graph, [12, 1, 1]).captures().with_body(|_| Place::Recording),
    operation!(replay_a_graph, [24, 1, 1]),
];

const MOST_ACTIONS: usize = 5;

type Transfer = Pending<PinnedBuffer<u32>>;

/// What a graph does to two buffers. Each effect may have a way to change it between replays.
#[derive(Default)]
struct Script {
    effects: Vec<(Effect, Option<Handle>)>,
    /// Of the start of the first buffer, at the end.
    download: Option<Transfer>,
}

enum Handle {
    Parameter(Parameter<u32>),
    Upload(Transfer),
}

struct Recorded {
    graph: Mutex<(RecordedGraph, Script)>,
    /// The program follows their values. All else that the graph uses is its own to keep.
    buffers: [Arc<Buffer>; 2],
}

impl Object for Recorded {
    const NAME: &'static str = "recorded";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        use Resource::{Event, Graph, GraphExec, Module, PinnedMemory};
        let memory = [&HELD[..], &[PinnedMemory]].concat().repeat(3 * MOST_ACTIONS + 3);
        [memory, vec![Graph, Graph, GraphExec, Module, Module, Module, Event]].concat()
    }
}

fn lock_both(buffers: &[Arc<Buffer>; 2]) -> Outcome<[MutexGuard<'_, DeviceBuffer<u32>>; 2]> {
    Ok([buffers[0].lock()?, buffers[1].lock()?])
}

/// What a recording works with.
struct Stage<'a> {
    kernels: &'a Kernels,
    buffers: &'a [Arc<Buffer>; 2],
    memory: [&'a mut DeviceBuffer<u32>; 2],
    /// A buffer that the program drops, and its values.
    constant: (DeviceBuffer<u32>, Vec<u32>),
    /// A graph that the program drops too, and what it fills.
    child: (RecordedGraph, DeviceBuffer<u32>),
    script: Script,
}

const CHILDS_VALUE: u32 = 77;

fn flag(stream: &Stream, value: u32) -> Result<DeviceBuffer<u32>> {
    let mut flag = stream.alloc(1)?;
    stream.fill(&mut flag, value).map(|()| flag)
}

impl Stage<'_> {
    fn act(&mut self, turn: &mut Turn, stream: &Stream) -> Result<()> {
        let ([first, second], [a, b]) = (&mut self.memory, self.buffers);
        let (to, from, to_buffer, from_buffer) =
            if turn.one_in(2) { (first, second, a, b) } else { (second, first, b, a) };
        let (constant, values) = &self.constant;
        let count = values.len();
        let (to, from) = (to.slice_mut(..count), from.slice(..count));
        let (kernels, config) = (&self.kernels.declared, LaunchConfig::for_elements(count));
        #[cfg(feature = "math")]
        if let Ok(library) = turn.get::<math::Library>()
            && library.context == *stream.context()
            && count >= math::LEN
            && turn.one_in(3)
        {
            library.compute(stream, from, to.into_slice(..math::LEN))?;
            let effect = Effect::new(Change::Spoil, &[to_buffer, from_buffer], 0, math::LEN);
            self.script.effects.push((effect, None));
            return Ok(());
        }
        let mut handle = None;
        let nested = ["child", if is_sanitized() { "child" } else { turn.choose(["if", "while"]) }];
        let nested = turn.choose(nested);
        let change =
            match turn.choose(["parameter", "add", "temporary", "kept", "slice", "pinned", nested])
            {
                "child" => {
                    let (graph, values) = &mut self.child;
                    graph.replay(stream)?;
                    stream.copy_into(&*values, to).map(|()| Change::Fill(CHILDS_VALUE))
                }
                "if" => {
                    let holds = turn.one_in(2);
                    let body = |stream: &Stream| stream.copy_into(&stream.alloc_from(from)?, to);
                    stream.run_if(&flag(stream, holds.into())?, body)?;
                    Ok(if holds { Change::Copy } else { Change::Nothing })
                }
                "while" => {
                    let mut to = to;
                    stream.run_while(&mut flag(stream, 1)?, |stream, goes_on| {
                        kernels.accumulate(stream, config, &mut to, from)?;
                        stream.fill(goes_on, 0)
                    })?;
                    Ok(Change::Accumulate)
                }
                "parameter" => {
                    let value = Parameter::new(turn.dice.u32(..));
                    handle = Some(Handle::Parameter(value));
                    kernels.fill(stream, config, to, value).map(|()| Change::Fill(value.value()))
                }
                "add" => kernels.accumulate(stream, config, to, from).map(|()| Change::Accumulate),
                "temporary" => {
                    stream.copy_into(&stream.alloc_from(from)?, to).map(|()| Change::Copy)
                }
                "kept" => stream.copy_into(constant, to).map(|()| Change::Put(values.clone())),
                "slice" => {
                    let values = turn.words(count);
                    stream.copy_into(&values, to).map(|()| Change::Put(values))
                }
                _ => {
                    let pinned = stream.context().alloc_pinned_from(values)?;
                    handle = Some(Handle::Upload(stream.try_upload(pinned, to)?));
                    Ok(Change::Put(values.clone()))
                }
            }?;
        self.script
            .effects
            .push((Effect::new(change, &[to_buffer, from_buffer], 0, count), handle));
        Ok(())
    }

    /// Does something that must make the recording fail, and ignores the error.
    fn spoil(&mut self, turn: &mut Turn, stream: &Stream) {
        match turn.choose(["wait", "read", "raw", "host function"]) {
            "wait" => drop(stream.synchronize()),
            "read" => drop(self.memory[0].to_vec()),
            "raw" => _ = stream.as_raw(),
            _ => drop(stream.call_host(|| Ok(()))),
        }
    }
}

/// Records a new graph, or one in place of an old one.
fn record_a_graph(turn: &mut Turn) -> Outcome {
    let (lane, side, kernels) = (turn.lane()?, turn.lane()?, turn.get::<Kernels>()?);
    if turn.actor.is_confined() {
        return RecordedGraph::record(&lane.stream, |_| Ok::<_, Error>(())).must_be_refused();
    }
    let buffers = [turn.get::<Buffer>()?, turn.get::<Buffer>()?];
    let [mut first, mut second] = lock_both(&buffers)?;
    let context = lane.stream.context();
    let contexts = [first.context(), second.context(), kernels.context(), side.stream.context()];
    if contexts != [context; 4] {
        return Err(Stop::Skipped);
    }
    let may_fork = buffers.iter().all(|it| it.is_ordered()) && side.identity.kind != Kind::Legacy;
    let count = turn.count(first.len().min(second.len()));
    let values = turn.words(count);
    let mut stage = Stage {
        kernels: &kernels,
        buffers: &buffers,
        memory: [&mut first, &mut second],
        constant: (lane.stream.alloc_from(&values)?, values),
        child: RecordedGraph::record(&context.stream()?, |stream| {
            let mut values = stream.alloc(count)?;
            stream.fill(&mut values, CHILDS_VALUE).map(|()| values)
        })?,
        script: Script::default(),
    };
    let old = turn.one_in(2).then(|| turn.take::<Recorded>().ok()).flatten();
    let old = old.map(|it| it.graph.into_inner().unwrap().0).filter(|it| it.context() == context);
    // Few shapes make an update likely to meet its own.
    let (actions, is_spoiled) = (turn.choose([1, 1, 2, MOST_ACTIONS]), turn.one_in(10));
    let work = |stream: &Stream| {
        for _ in 0..actions {
            let forks = may_fork && turn.one_in(3);
            stage.act(turn, if forks { &side.stream } else { stream })?;
        }
        turn.run_body();
        if is_spoiled {
            stage.spoil(turn, stream);
        } else if turn.one_in(2) {
            let (from, to) = (stage.memory[0].slice(..count), context.alloc_pinned(count)?);
            stage.script.download = Some(stream.try_download(from, to)?);
        }
        Ok::<_, Error>(stage.script)
    };
    let recorded = match old {
        Some(mut graph) => graph.update(&lane.stream, work).map(|script| (graph, script)),
        None => RecordedGraph::record(&lane.stream, work),
    };
    if is_spoiled {
        return recorded.must_be_refused();
    }
    drop((first, second));
    turn.put(Recorded { graph: Mutex::new(recorded?), buffers })
}

fn replay_a_graph(turn: &mut Turn) -> Outcome {
    let (lane, recorded): (Arc<Lane>, _) = (turn.lane()?, turn.get::<Recorded>()?);
    let (graph, script) = &mut *recorded.graph.try_lock().map_err(|_| Stop::Skipped)?;
    let _locks = lock_both(&recorded.buffers)?;
    if turn.actor.is_confined() || graph.context() != lane.stream.context() {
        return graph.replay(&lane.stream).must_be_refused();
    }
    for (effect, handle) in &mut script.effects {
        match handle.as_ref().filter(|_| turn.one_in(2)) {
            Some(Handle::Parameter(parameter)) => {
                let value = turn.dice.u32(..);
                graph.set(*parameter, value)?;
                effect.change = Change::Fill(value);
            }
            Some(Handle::Upload(transfer)) => {
                let pinned = graph.pinned_mut(transfer)?;
                pinned.copy_from_slice(&turn.words(pinned.len()));
                effect.change = Change::Put(pinned.to_vec());
            }
            None => {}
        }
    }
    let effects = Vec::from_iter(script.effects.iter().map(|(effect, _)| effect.clone()));
    let replay = turn.submit(&lane, &effects, || graph.replay(&lane.stream))?;
    if turn.one_in(3) {
        turn.await_or_cancel(replay).transpose()?;
    }
    if let Some(download) = script.download.as_ref().filter(|_| turn.one_in(2)) {
        assert_eq!(download.is_done().unwrap_err().kind(), ErrorKind::InvalidArgument);
        let values = graph.pinned_mut(download)?;
        check(values, &recorded.buffers[0].expected(0, values.len()));
    }
    Ok(())
}
