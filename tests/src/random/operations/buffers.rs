//! Device buffers, their own methods, and copies between them.

use std::sync::{Arc, Mutex};

use cuda_api::driver::{CUresult, DeviceBuffer};

use super::allocations::HELD;
use super::{Lane, Operation, operation};
use crate::random::Driver;
use crate::random::shadow::{Buffer, Change, Effect, check};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(new_buffer, [5, 1, 1]).at_the_start(2),
    operation!(run_out_of_memory, [1, 1, 1]),
    operation!(readopt_buffer, [1, 1, 1]),
    operation!(write, [8, 1, 1]),
    operation!(read, [12, 1, 1]),
    operation!(copy, [10, 30, 1]),
];

impl Object for Buffer {
    const NAME: &'static str = "buffer";
    const SLOTS: usize = 5;

    fn holds(&self) -> Vec<Resource> {
        match self.memory.try_lock().is_ok_and(|memory| memory.stream().is_none()) {
            true if self.is_adopted_block => vec![Resource::DeviceMemory, Resource::Pool],
            true => vec![Resource::DeviceMemory],
            false => HELD.into(),
        }
    }
}

impl Turn<'_> {
    /// A buffer's length. There are few, so that copies often fit.
    pub(super) fn length(&mut self) -> usize {
        // A GPU finishes a small upload before the call returns.
        let large = if self.actor.world.machine.driver == Driver::Real { 1 << 16 } else { 40 };
        self.choose([0, 3, 3, large, large, large, large, large])
    }

    pub(super) fn words(&mut self, count: usize) -> Vec<u32> {
        let first = self.dice.u32(..);
        (0..count as u32).map(|index| first.wrapping_add(index)).collect()
    }

    /// An offset for `count` of `len` elements, and whether they fit there. Mostly they do.
    pub(super) fn offset(&mut self, count: usize, len: usize) -> (usize, bool) {
        match len.checked_sub(count) {
            Some(room) if !self.one_in(20) => (self.dice.usize(..=room), true),
            room => (room.map_or(0, |room| room + 1), false),
        }
    }

    /// A count of elements, which is often all.
    pub(super) fn count(&mut self, len: usize) -> usize {
        self.dice.usize(..=2 * len).min(len)
    }
}

fn new_buffer(turn: &mut Turn) -> Outcome {
    let (context, len) = (turn.context()?, turn.length());
    let (memory, values) = if turn.one_in(3) {
        (DeviceBuffer::zeroed(&context, len)?, vec![0; len])
    } else {
        let values = turn.words(len);
        (DeviceBuffer::from_slice(&context, &values)?, values)
    };
    assert_eq!((memory.len(), memory.is_empty()), (len, len == 0));
    if len > 0 {
        turn.actor.world.allocated(memory.as_raw());
    }
    turn.put(Buffer::new(memory, &values))
}

fn run_out_of_memory(turn: &mut Turn) -> Outcome {
    let error = DeviceBuffer::<u8>::zeroed(&turn.context()?, 1 << 50).unwrap_err();
    turn.actor.taint();
    match error.status() {
        Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY) => Ok(()),
        _ => Err(error.into()),
    }
}

fn readopt_buffer(turn: &mut Turn) -> Outcome {
    let buffer = turn.take::<Buffer>()?;
    // A callback cannot wait for the uses, whose order the program would then have to know.
    if turn.actor.is_callback && buffer.is_ordered() {
        return Err(Stop::Skipped);
    }
    buffer.escape();
    let Buffer { memory, shadow, mut is_adopted_block } = buffer;
    let mut memory = memory.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
    let (context, len) = (memory.context().clone(), memory.len());
    // An empty buffer has no allocation.
    if len > 0 {
        is_adopted_block |= memory.stream().is_some();
        // SAFETY: the allocation was just given up.
        memory = unsafe { DeviceBuffer::from_raw(&context, memory.into_raw(), len) };
    }
    turn.put(Buffer { memory: Mutex::new(memory), shadow, is_adopted_block })
}

fn write(turn: &mut Turn) -> Outcome {
    let buffer = turn.get::<Buffer>()?;
    let mut memory = buffer.lock()?;
    let count = turn.count(memory.len());
    let (values, (offset, fits)) = (turn.words(count), turn.offset(count, memory.len()));
    if !fits {
        return memory.write(offset, &values).must_be_refused();
    }
    let legacy = Arc::new(Lane::legacy(memory.context()));
    let effect = Effect::new(Change::Put(values.clone()), &[&buffer], offset, count);
    turn.submit(&legacy, &[effect], || memory.write(offset, &values))?;
    if count > 0 {
        buffer.settle();
    }
    Ok(())
}

fn read(turn: &mut Turn) -> Outcome {
    let buffer = turn.get::<Buffer>()?;
    let memory = buffer.lock()?;
    let count = turn.count(memory.len());
    let (mut values, (offset, fits)) = (vec![0; count], turn.offset(count, memory.len()));
    if !fits {
        return memory.read(offset, &mut values).must_be_refused();
    }
    let legacy = Arc::new(Lane::legacy(memory.context()));
    turn.submit(&legacy, &[Effect::new(Change::Nothing, &[&buffer], offset, count)], || {
        if count == memory.len() {
            memory.to_vec().map(|all| values = all)
        } else {
            memory.read(offset, &mut values)
        }
    })?;
    check(&values, &buffer.expected(offset, count));
    Ok(())
}

fn copy(turn: &mut Turn) -> Outcome {
    let (lane, from, to) = (turn.lane()?, turn.get::<Buffer>()?, turn.get::<Buffer>()?);
    let (source, mut target) = (from.lock()?, to.lock()?);
    let (offset, fits) = turn.offset(source.len(), target.len());
    if !fits || [source.context(), target.context()] != [lane.stream.context(); 2] {
        return lane.stream.copy(&source, &mut target, offset).must_be_refused();
    }
    let effect = Effect::new(Change::Copy, &[&to, &from], offset, source.len());
    turn.submit_capturable(&lane, effect, || lane.stream.copy(&source, &mut target, offset))
}
