//! Linking, loading and launching.

use std::sync::Arc;
use std::time::Duration;

use cuda_api::DeviceCode;
use cuda_api::driver::{Context, LaunchConfig, Linker, Module};

use super::{Lane, Operation, operation};
use crate::random::shadow::{Buffer, Change, Effect};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::{self, Resource};
use crate::{Kernels, Passing};

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(load, [3, 2, 1]).at_the_start(1),
    operation!(load_what_is_not_there, [1, 1, 1]),
    operation!(new_linker, [2, 1, 1]),
    operation!(link, [4, 1, 1]),
    operation!(fill, [8, 30, 1]),
    operation!(accumulate, [10, 30, 1]),
    operation!(call_a_declared_kernel, [16, 20, 1]),
    operation!(spin, [6, 8, 1]),
];

impl Object for Kernels {
    const NAME: &'static str = "kernels";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::Module]
    }
}

/// A linker that has been given the kernels.
struct Link(Linker);

impl Object for Link {
    const NAME: &'static str = "linker";
    const SLOTS: usize = 1;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::Linker]
    }
}

fn load(turn: &mut Turn) -> Outcome {
    let context = turn.context()?;
    // SAFETY: that is the kernels' code.
    let kernels = unsafe { Kernels::load_from(&context, &turn.actor.world.machine.code) }?;
    turn.put(turn.actor.world.loaded(kernels))
}

fn load_what_is_not_there(turn: &mut Turn) -> Outcome {
    let context = turn.context()?;
    let module = Module::load(&context, &turn.actor.world.machine.code)?;
    turn.actor.taint();
    assert!(module.context() == &context && module.kernel("absent").is_err());
    assert!(Module::load(&context, &DeviceCode::from_ptx(".nonsense")?).is_err());
    Ok(())
}

fn new_linker(turn: &mut Turn) -> Outcome {
    let mut linker = Linker::new(&turn.context()?)?;
    linker.add(&simulator::kernels(), "kernels.ptx")?;
    turn.put(Link(linker))
}

fn link(turn: &mut Turn) -> Outcome {
    let code = turn.take::<Link>()?.0.link()?.code;
    // SAFETY: it was compiled from the kernels' code.
    let kernels = unsafe { Kernels::load_from(&turn.context()?, &code) }?;
    turn.put(turn.actor.world.loaded(kernels))
}

/// A stream and kernels for buffers in these contexts.
fn launcher(turn: &mut Turn, contexts: &[&Context]) -> Outcome<(Arc<Lane>, Arc<Kernels>)> {
    let (lane, kernels) = (turn.lane()?, turn.get::<Kernels>()?);
    let is_local = |context: &Context| context == lane.stream.context();
    if !contexts.iter().copied().chain([kernels.context()]).all(is_local) {
        return Err(Stop::Skipped);
    }
    Ok((lane, kernels))
}

/// An ordered buffer is seldom passed by its address, after which it is one no more.
fn passing(turn: &mut Turn, buffers: &[&Buffer]) -> Passing {
    if buffers.iter().any(|buffer| buffer.is_ordered()) && !turn.one_in(5) {
        return Passing::Reference;
    }
    let passing = turn.choose([Passing::Reference, Passing::Address]);
    if matches!(passing, Passing::Address) {
        buffers.iter().for_each(|buffer| buffer.escape());
    }
    passing
}

fn fill(turn: &mut Turn) -> Outcome {
    let buffer = turn.get::<Buffer>()?;
    let mut memory = buffer.lock()?;
    let (lane, kernels) = launcher(turn, &[memory.context()])?;
    let (value, passing) = (turn.dice.u32(..), passing(turn, &[&buffer]));
    let effect = Effect::new(Change::Fill(value), &[&buffer], 0, memory.len()).by(&kernels);
    turn.submit_capturable(&lane, effect, || {
        kernels.fill(&lane.stream, &mut memory, value, passing)
    })
}

fn accumulate(turn: &mut Turn) -> Outcome {
    let (to, from) = (turn.get::<Buffer>()?, turn.get::<Buffer>()?);
    let (mut target, source) = (to.lock()?, from.lock()?);
    let (lane, kernels) = launcher(turn, &[target.context(), source.context()])?;
    let passing = passing(turn, &[&to, &from]);
    let count = target.len().min(source.len());
    let effect = Effect::new(Change::Accumulate, &[&to, &from], 0, count).by(&kernels);
    turn.submit_capturable(&lane, effect, || {
        kernels.accumulate(&lane.stream, &mut target, &source, passing)
    })
}

fn call_a_declared_kernel(turn: &mut Turn) -> Outcome {
    let (lane, kernels) = (turn.lane()?, turn.get::<Kernels>()?);
    let (to, from) = (turn.get::<Buffer>()?, turn.get::<Buffer>()?);
    let (mut target, source) = (to.lock()?, from.lock()?);
    let count = turn.count(target.len().min(source.len()));
    let (offset, config) =
        (turn.dice.usize(..=target.len() - count), LaunchConfig::for_elements(count));
    let config = match turn.choose(["plain", "plain", "urgent", "much shared memory"]) {
        "plain" => config,
        "urgent" => config.with_priority(-1),
        _ => config.with_shared_memory(60 << 10),
    };
    let is_local =
        [target.context(), source.context(), kernels.context()] == [lane.stream.context(); 3];
    let is_too_long = count < source.len() && turn.one_in(10);
    let (target, source) = (
        target.slice_mut(offset..offset + count),
        source.slice(..count + usize::from(is_too_long)),
    );
    let call = || kernels.declared.accumulate(&lane.stream, config, target, source);
    if !is_local || is_too_long {
        return call().must_be_refused();
    }
    let effect = Effect::new(Change::Accumulate, &[&to, &from], offset, count).by(&kernels);
    turn.submit_capturable(&lane, effect, call)
}

/// This is what puts a GPU's streams out of step.
fn spin(turn: &mut Turn) -> Outcome {
    let (lane, kernels) = launcher(turn, &[])?;
    let time = Duration::from_micros(turn.dice.u64(..1000));
    if turn.one_in(12) {
        let error = kernels.spin(&lane.stream, time, 2048).expect_err("no block is that large");
        return Err(error).excused_if(true);
    }
    let effect = Effect::new(Change::Nothing, &[], 0, 0).by(&kernels);
    turn.submit_capturable(&lane, effect, || kernels.spin(&lane.stream, time, 1))
}
