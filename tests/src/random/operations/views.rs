//! Work on parts of buffers, which several threads may do at once.

use std::thread;

use cuda_api::driver::{Rows, SharedView, cuMemsetD32Async};

use super::allocations::HELD;
use super::{Operation, operation};
use crate::random::shadow::{Buffer, Change, Effect, check};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(fill_a_view, [8, 10, 1]),
    operation!(copy_views, [10, 10, 1]),
    operation!(copy_from_host, [5, 1, 1]),
    operation!(copy_to_host, [8, 1, 1]),
    operation!(copy_rows, [3, 3, 1]),
    operation!(fill_halves_on_two_threads, [4, 0, 0]),
    operation!(fill_through_c, [7, 0, 0]),
    operation!(share, [3, 1, 1]),
    operation!(copy_shared, [10, 1, 1]),
];

/// Weights, which any thread reads on any stream without a lock.
pub(super) struct Shared(pub(super) SharedView<u32>, pub(super) Vec<Option<u32>>);

impl Object for Shared {
    const NAME: &'static str = "shared";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        HELD.into()
    }
}

impl Turn<'_> {
    /// The start and the length of some part of `len` elements.
    fn part(&mut self, len: usize) -> (usize, usize) {
        let count = self.count(len);
        (self.dice.usize(..=len - count), count)
    }
}

fn fill_a_view(turn: &mut Turn) -> Outcome {
    let (lane, buffer) = (turn.lane()?, turn.get::<Buffer>()?);
    let mut memory = buffer.lock()?;
    let ((offset, count), value) = (turn.part(memory.len()), turn.dice.u32(..));
    let view = memory.slice_mut(offset..offset + count);
    if view.context() != lane.stream.context() {
        return lane.stream.fill(view, value).must_be_refused();
    }
    let effect = Effect::new(Change::Fill(value), &[&buffer], offset, count);
    turn.submit_capturable(&lane, effect, || lane.stream.fill(view, value))
}

fn copy_views(turn: &mut Turn) -> Outcome {
    let (lane, from, to) = (turn.lane()?, turn.get::<Buffer>()?, turn.get::<Buffer>()?);
    let (source, mut target) = (from.lock()?, to.lock()?);
    let count = turn.count(source.len().min(target.len()));
    let offset = turn.dice.usize(..=target.len() - count);
    if source.len() != target.len() && turn.one_in(10) {
        return lane.stream.copy_into(&*source, &mut *target).must_be_refused();
    }
    let is_local = [source.context(), target.context()] == [lane.stream.context(); 2];
    // The programs cannot order the work of two contexts by themselves.
    if !is_local && (turn.actor.is_confined() || !from.is_ordered() || !to.is_ordered()) {
        return Err(Stop::Skipped);
    }
    let effect = Effect::new(Change::Copy, &[&to, &from], offset, count);
    turn.submit_capturable(&lane, effect, || {
        lane.stream.copy_into(source.slice(..count), target.slice_mut(offset..offset + count))
    })
}

/// The source is overwritten as soon as the call returns.
fn copy_from_host(turn: &mut Turn) -> Outcome {
    let (lane, buffer) = (turn.lane()?, turn.get::<Buffer>()?);
    let mut memory = buffer.lock()?;
    let (offset, count) = turn.part(memory.len());
    let (mut values, view) = (turn.words(count), memory.slice_mut(offset..offset + count));
    if view.context() != lane.stream.context() || turn.recording_of(&lane).is_some() {
        return lane.stream.copy_into(&values, view).must_be_refused();
    }
    let is_pinned = turn.one_in(2) && !turn.actor.is_confined();
    let mut pinned = is_pinned.then(|| view.context().alloc_pinned_from(&values)).transpose()?;
    let effect = Effect::new(Change::Put(values.clone()), &[&buffer], offset, count);
    let source = pinned.as_deref_mut().unwrap_or(&mut values);
    turn.submit(&lane, &[effect], || lane.stream.copy_into(&*source, view))?;
    source.fill(0);
    Ok(())
}

fn copy_to_host(turn: &mut Turn) -> Outcome {
    let (lane, buffer) = (turn.lane()?, turn.get::<Buffer>()?);
    let memory = buffer.lock()?;
    let (offset, count) = turn.part(memory.len());
    let (mut values, view) = (vec![0; count], memory.slice(offset..offset + count));
    if view.context() != lane.stream.context() || turn.recording_of(&lane).is_some() {
        return lane.stream.copy_into(view, &mut values).must_be_refused();
    }
    let effect = Effect::new(Change::Nothing, &[&buffer], offset, count);
    turn.submit(&lane, &[effect], || lane.stream.copy_into(view, &mut values))?;
    check(&values, &buffer.expected(offset, count));
    Ok(())
}

/// The rows have no gaps, so that the effect is that of a plain copy.
fn copy_rows(turn: &mut Turn) -> Outcome {
    let (lane, from, to) = (turn.lane()?, turn.get::<Buffer>()?, turn.get::<Buffer>()?);
    let (source, mut target) = (from.lock()?, to.lock()?);
    let (count, len) = (turn.dice.usize(1..4), turn.dice.usize(1..6));
    let rows = Rows::new(count, len);
    let is_local = [source.context(), target.context()] == [lane.stream.context(); 2];
    if !is_local || count * len > source.len().min(target.len()) {
        return lane.stream.copy_rows(&*source, &mut *target, rows).must_be_refused();
    }
    let effect = Effect::new(Change::Copy, &[&to, &from], 0, count * len);
    turn.submit_capturable(&lane, effect, || lane.stream.copy_rows(&*source, &mut *target, rows))
}

fn fill_halves_on_two_threads(turn: &mut Turn) -> Outcome {
    let (first, second, buffer) = (turn.lane()?, turn.lane()?, turn.get::<Buffer>()?);
    let mut memory = buffer.lock()?;
    let is_local = [first.stream.context(), second.stream.context()] == [memory.context(); 2];
    if !is_local || !buffer.is_ordered() || turn.actor.is_confined() || !second.identity.is_shared()
    {
        return Err(Stop::Skipped);
    }
    let (len, value) = (memory.len(), turn.dice.u32(..));
    let (head, tail) = memory.split_at_mut(len / 2);
    turn.submit(&first, &[Effect::new(Change::Fill(value), &[&buffer], 0, len)], || {
        thread::scope(|scope| {
            let other = scope.spawn(|| second.stream.fill(tail, value));
            first.stream.fill(head, value).and(other.join().unwrap())
        })
    })
}

fn fill_through_c(turn: &mut Turn) -> Outcome {
    let (lane, buffer) = (turn.lane()?, turn.get::<Buffer>()?);
    let (memory, value, stream) = (buffer.lock()?, turn.dice.u32(..), &lane.stream);
    // A call of the C API does not wait for another thread's capture.
    if memory.context() != stream.context() || turn.actor.world.setting.has_captures {
        return Err(Stop::Skipped);
    }
    turn.submit(&lane, &[Effect::new(Change::Fill(value), &[&buffer], 0, memory.len())], || {
        let address = memory.raw_on(stream)?;
        // SAFETY: the buffer has so many words, and its release follows this work.
        stream
            .context()
            .run(|| unsafe { cuMemsetD32Async(address, value, memory.len(), stream.as_raw()) })
    })
}

fn share(turn: &mut Turn) -> Outcome {
    let buffer = turn.take::<Buffer>()?;
    if !buffer.is_ordered() {
        return Err(Stop::Skipped);
    }
    let len = buffer.lock()?.len();
    let (offset, count) = turn.part(len);
    let values = buffer.expected(offset, count);
    let whole = buffer.into_memory().into_shared();
    turn.put(Shared(whole.slice_shared(offset..offset + count), values))
}

fn copy_shared(turn: &mut Turn) -> Outcome {
    let (lane, shared) = (turn.lane()?, turn.get::<Shared>()?);
    let Shared(view, values) = &*shared;
    let copy = lane.stream.alloc_from(view)?;
    turn.put(Buffer::ordered(copy, values.clone()))
}
