//! The rarer kinds of memory, and green contexts.

use std::sync::{Arc, Mutex, MutexGuard};

use cuda_api::driver::*;
use cuda_api::{ErrorKind, Result};

use super::allocations::HELD;
use super::streams::Kind;
use super::{Lane, Operation, operation};
use crate::random::Driver;
use crate::random::program::Failures;
use crate::random::shadow::{Buffer, Change, Effect, check};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    #[cfg(target_os = "linux")]
    operation!(alloc_shareable, [1, 1, 1]),
    operation!(borrow_memory, [2, 1, 1]),
    operation!(new_special, [3, 1, 1]).at_the_start(1),
    operation!(fill_special, [6, 0, 0]),
    operation!(record_special, [2, 0, 0]).captures(),
    operation!(replay_special, [4, 0, 0]),
    operation!(read_special, [6, 1, 1]),
    operation!(use_a_green_stream, [1, 1, 1]),
    operation!(use_an_array, [1, 0, 0]).only_on_a_gpu(),
];

#[cfg(target_os = "linux")]
fn alloc_shareable(turn: &mut Turn) -> Outcome {
    let (lane, len) = (turn.lane()?, turn.length());
    if turn.actor.is_confined() {
        return lane.stream.alloc_shareable::<u32>(len).must_be_refused();
    }
    turn.put(Buffer::ordered(lane.stream.alloc_shareable(len)?, vec![None; len]))
}

/// Another library's memory, which is freed with no wait at all.
struct Owner(CUdeviceptr);

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: it is ours. If this fails, the search for leaks says so.
        unsafe { cuMemFree_v2(self.0) }.ok();
    }
}

fn borrow_memory(turn: &mut Turn) -> Outcome {
    let (lane, len) = (turn.lane()?, turn.length());
    // A refusal would drop the owner where it cannot free.
    if turn.actor.is_confined() || turn.actor.world.setting.failures != Failures::None {
        return Err(Stop::Skipped);
    }
    let (stream, mut address) = (&lane.stream, 0);
    // SAFETY: the output is valid, and the owner keeps so many elements.
    let memory = stream.context().run(|| unsafe {
        cuMemAllocAsync(&raw mut address, 4 * len + 4, CU_STREAM_PER_THREAD)?;
        let owner = Owner(address);
        cuStreamSynchronize(CU_STREAM_PER_THREAD)?;
        DeviceBuffer::from_owner(stream, address, len, owner)
    })?;
    turn.put(Buffer::ordered(memory, vec![None; len]))
}

enum Memory {
    Growable(GrowableBuffer<u32>),
    Managed(ManagedBuffer<u32>),
    Registered(RegisteredBuffer<u32>),
}

impl Memory {
    fn view(&mut self) -> DeviceViewMut<'_, u32> {
        match self {
            Self::Growable(buffer) => buffer.into(),
            Self::Managed(buffer) => buffer.into(),
            Self::Registered(buffer) => buffer.into(),
        }
    }
}

/// Memory that is no `DeviceBuffer`. Its graphs may outlive it.
struct Special {
    memory: Mutex<Memory>,
    values: Arc<Mutex<Vec<Option<u32>>>>,
}

/// A graph that fills the start of a special buffer.
struct Filler {
    graph: Mutex<RecordedGraph>,
    values: Arc<Mutex<Vec<Option<u32>>>>,
    count: usize,
    value: u32,
}

impl Object for Special {
    const NAME: &'static str = "special";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        [&HELD[..], &[Resource::PinnedMemory]].concat()
    }
}

impl Object for Filler {
    const NAME: &'static str = "filler";
    const SLOTS: usize = 1;

    fn holds(&self) -> Vec<Resource> {
        [&HELD[..], &[Resource::PinnedMemory, Resource::Graph, Resource::GraphExec]].concat()
    }
}

fn try_lock<T>(mutex: &Mutex<T>) -> Outcome<MutexGuard<'_, T>> {
    mutex.try_lock().map_err(|_| Stop::Skipped)
}

/// Notes a fill that may have failed.
fn note(values: &mut [Option<u32>], value: u32, filled: Result<()>) -> Outcome {
    values.fill(filled.is_ok().then_some(value));
    Ok(filled?)
}

/// On a GPU the longest needs two granules of 2 MiB.
fn lengths(turn: &Turn) -> [usize; 4] {
    [0, 5, 2000, if turn.actor.world.machine.driver == Driver::Real { 600_000 } else { 3000 }]
}

fn new_special(turn: &mut Turn) -> Outcome {
    let (lane, len) = (turn.lane()?, turn.length());
    let (stream, values) = (&lane.stream, turn.words(len));
    let (made, known) = match turn.choose(["growable", "managed", "registered"]) {
        "growable" => (GrowableBuffer::new(stream, lengths(turn)[3]).map(Memory::Growable), 0),
        "managed" => (ManagedBuffer::from_slice(stream, &values).map(Memory::Managed), len),
        _ => (
            RegisteredBuffer::new(stream, values.clone())
                .map(Memory::Registered)
                .map_err(Into::into),
            len,
        ),
    };
    if turn.actor.is_confined() {
        return made.must_be_refused();
    }
    let values = values.into_iter().take(known).map(Some).collect();
    turn.put(Special { memory: Mutex::new(made?), values: Arc::new(Mutex::new(values)) })
}

fn fill_special(turn: &mut Turn) -> Outcome {
    let (lane, special, value) = (turn.lane()?, turn.get::<Special>()?, turn.dice.u32(..));
    let (mut memory, mut values) = (try_lock(&special.memory)?, try_lock(&special.values)?);
    if let Memory::Growable(buffer) = &mut *memory {
        buffer.resize(turn.choose(lengths(turn)))?;
        values.resize(buffer.len(), None);
    }
    let (view, count) = (memory.view(), turn.count(values.len()));
    if view.context() != lane.stream.context() {
        return lane.stream.fill(view, value).must_be_refused();
    }
    note(&mut values[..count], value, lane.stream.fill(view.into_slice(..count), value))
}

fn record_special(turn: &mut Turn) -> Outcome {
    let (special, value) = (turn.get::<Special>()?, turn.dice.u32(..));
    let mut memory = try_lock(&special.memory)?;
    let view = memory.view();
    let (stream, count) = (view.context().stream()?, turn.count(view.len()));
    let (graph, ()) =
        RecordedGraph::record(&stream, |it| it.fill(view.into_slice(..count), value))?;
    drop(memory);
    turn.put(Filler { graph: Mutex::new(graph), values: special.values.clone(), count, value })
}

/// The buffer may have shrunk since, or be gone.
fn replay_special(turn: &mut Turn) -> Outcome {
    let (lane, filler) = (turn.lane()?, turn.get::<Filler>()?);
    let (mut graph, mut values) = (try_lock(&filler.graph)?, try_lock(&filler.values)?);
    if graph.context() != lane.stream.context() {
        return graph.replay(&lane.stream).must_be_refused();
    }
    let count = filler.count.min(values.len());
    note(&mut values[..count], filler.value, graph.replay(&lane.stream).map(drop))
}

fn read_special(turn: &mut Turn) -> Outcome {
    let special = turn.get::<Special>()?;
    let (mut memory, mut values) = (try_lock(&special.memory)?, try_lock(&special.values)?);
    let access = match &mut *memory {
        Memory::Growable(buffer) if turn.actor.is_confined() => {
            return buffer.resize(0).must_be_refused();
        }
        Memory::Growable(buffer) => return Ok(buffer.to_vec().map(|it| check(&it, &values))?),
        Memory::Managed(buffer) => buffer.on_host(),
        Memory::Registered(buffer) => buffer.on_host(),
    };
    if turn.actor.is_confined() {
        return access.must_be_refused();
    }
    let mut access = access?;
    check(&access, &values);
    let new = turn.words(access.len());
    access.copy_from_slice(&new);
    *values = new.into_iter().map(Some).collect();
    // A graph of this buffer's that fills anything must be refused now.
    if let Ok(filler) = turn.get::<Filler>()
        && Arc::ptr_eq(&filler.values, &special.values)
        && filler.count > 0
    {
        let mut graph = try_lock(&filler.graph)?;
        let error =
            graph.context().stream().and_then(|it| graph.replay(&it).map(drop)).unwrap_err();
        if error.kind() != ErrorKind::InvalidArgument {
            return Err(error.into());
        }
    }
    Ok(())
}

/// What is only kept, to be dropped at any point.
struct Kept {
    _value: Box<dyn Send + Sync>,
}

impl Object for Kept {
    const NAME: &'static str = "kept";
    const SLOTS: usize = 1;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::Stream, Resource::GreenContext, Resource::DeviceMemory]
    }
}

fn use_a_green_stream(turn: &mut Turn) -> Outcome {
    let (buffer, value) = (turn.get::<Buffer>()?, turn.dice.u32(..));
    let mut memory = buffer.lock()?;
    let shares = memory.context().split(2);
    if turn.actor.is_confined() {
        return shares.must_be_refused();
    }
    let lane = Arc::new(Lane::new(shares?.0.stream()?, Kind::NonBlocking));
    let effect = Effect::new(Change::Fill(value), &[&buffer], 0, memory.len());
    turn.submit(&lane, &[effect], || lane.stream.fill(&mut *memory, value))?;
    drop(memory);
    turn.put(Kept { _value: Box::new(lane) })
}

fn use_an_array(turn: &mut Turn) -> Outcome {
    let (writer, reader, values) = (turn.lane()?, turn.lane()?, turn.words(60));
    let mut array = DeviceArray::from_slice(&writer.stream, &[6, 10], &values)?;
    let objects = (Texture::new(&array, Sampling::new())?, Surface::new(&mut array)?);
    assert_eq!(array.to_vec(&reader.stream)?, values);
    array.copy_from(&writer.stream, &writer.stream.alloc(60)?)?;
    turn.put(Kept { _value: Box::new(objects) })
}
