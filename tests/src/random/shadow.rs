//! What each device buffer must hold.
//!
//! A program never lets two uses of a buffer race. Where the API promises an order it relies on
//! that, and elsewhere it asks for one. So wrong data or an unordered access is the API's fault.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use cuda_api::Result;
use cuda_api::driver::{DeviceBuffer, Event};

use super::operations::{Identity, Lane};
use super::turn::{Outcome, Stop, Turn};
use crate::{Kernels, block_on};

pub(super) struct Buffer {
    pub(super) memory: Mutex<DeviceBuffer<u32>>,
    /// Changed only by the step that has locked `memory`.
    pub(super) shadow: Mutex<Shadow>,
    /// Whether it is a pool's block that was given up and adopted, and so has no stream.
    pub(super) is_adopted_block: bool,
}

pub(super) struct Shadow {
    /// The values after all work so far, unless a failure has left them open.
    values: Vec<Option<u32>>,
    last_use: LastUse,
    /// Whether it is a stream's, and the API has seen all its uses. The program then orders none.
    is_ordered: bool,
}

#[derive(Clone)]
enum LastUse {
    Finished,
    On(Identity, Weak<Lane>),
    Unknown,
}

impl Buffer {
    pub(super) fn new(memory: DeviceBuffer<u32>, values: &[u32]) -> Self {
        let values = values.iter().copied().map(Some).collect();
        let shadow = Shadow { values, last_use: LastUse::Finished, is_ordered: false };
        Self { memory: Mutex::new(memory), shadow: Mutex::new(shadow), is_adopted_block: false }
    }

    /// For memory that a stream has just allocated.
    pub(super) fn ordered(memory: DeviceBuffer<u32>, values: Vec<Option<u32>>) -> Self {
        let shadow = Shadow { values, last_use: LastUse::Unknown, is_ordered: true };
        Self { memory: Mutex::new(memory), shadow: Mutex::new(shadow), is_adopted_block: false }
    }

    pub(super) fn is_ordered(&self) -> bool {
        self.shadow.lock().unwrap().is_ordered
    }

    /// Notes that its address is given out, so that the program has to order its uses from now on.
    pub(super) fn escape(&self) {
        let mut shadow = self.shadow.lock().unwrap();
        if std::mem::take(&mut shadow.is_ordered) {
            shadow.last_use = LastUse::Unknown;
        }
    }

    /// Never waits, so that the programs have no deadlocks of their own.
    pub(super) fn lock(&self) -> Outcome<MutexGuard<'_, DeviceBuffer<u32>>> {
        // A recording may panic while it has buffers.
        self.memory.clear_poison();
        self.memory.try_lock().map_err(|_| Stop::Skipped)
    }

    pub(super) fn into_memory(self) -> DeviceBuffer<u32> {
        self.memory.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn expected(&self, offset: usize, count: usize) -> Vec<Option<u32>> {
        self.shadow.lock().unwrap().values[offset..][..count].to_vec()
    }

    /// Notes a promise that all its uses are over.
    pub(super) fn settle(&self) {
        self.shadow.lock().unwrap().last_use = LastUse::Finished;
    }
}

pub(super) fn check(actual: &[u32], expected: &[Option<u32>]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(*actual, expected.unwrap_or(*actual), "wrong data at element {index}");
    }
}

/// What a call does to `count` elements of its first buffer, from `offset` on.
#[derive(Clone)]
pub(super) enum Change {
    Nothing,
    Put(Vec<u32>),
    Fill(u32),
    /// Of the second buffer.
    Copy,
    /// Of the second buffer.
    Accumulate,
    Spoil,
}

/// One piece of a stream's work. It keeps nothing alive, just as a graph does not.
#[derive(Clone)]
pub(super) struct Effect {
    pub(super) change: Change,
    pub(super) buffers: Vec<Weak<Buffer>>,
    pub(super) kernels: Option<Weak<Kernels>>,
    offset: usize,
    count: usize,
}

impl Effect {
    pub(super) fn new(
        change: Change,
        buffers: &[&Arc<Buffer>],
        offset: usize,
        count: usize,
    ) -> Self {
        let buffers = buffers.iter().copied().map(Arc::downgrade).collect();
        Self { change, buffers, kernels: None, offset, count }
    }

    pub(super) fn by(self, kernels: &Arc<Kernels>) -> Self {
        Self { kernels: Some(Arc::downgrade(kernels)), ..self }
    }

    fn buffers(&self) -> Vec<Arc<Buffer>> {
        self.buffers.iter().map(|buffer| buffer.upgrade().unwrap()).collect()
    }

    /// Notes that it was queued on `lane`, or with `None`, that it may or may not have been.
    fn apply(&self, lane: Option<&Arc<Lane>>) {
        let buffers = self.buffers();
        let source = buffers.get(1).map(|from| from.expected(0, self.count)).unwrap_or_default();
        if let Some(to) = buffers.first() {
            let mut shadow = to.shadow.lock().unwrap();
            for (index, value) in shadow.values[self.offset..][..self.count].iter_mut().enumerate()
            {
                let new = match &self.change {
                    Change::Nothing => *value,
                    Change::Put(values) => Some(values[index]),
                    Change::Fill(word) => Some(*word),
                    Change::Copy => source[index],
                    Change::Accumulate => value.zip(source[index]).map(|(a, b)| a.wrapping_add(b)),
                    Change::Spoil => None,
                };
                *value = new.filter(|_| lane.is_some() || new == *value);
            }
        }
        // An empty copy need not reach its stream, so it passes no order on.
        let last_use = match lane.filter(|_| self.count > 0) {
            Some(lane) => LastUse::On(lane.identity, Arc::downgrade(lane)),
            None => LastUse::Unknown,
        };
        buffers.iter().for_each(|buffer| buffer.shadow.lock().unwrap().last_use = last_use.clone());
    }
}

/// A capture, as its own thread knows it.
pub(super) struct Recording {
    /// The stream in it that has the last word so far, on which most steps work.
    pub(super) focus: Arc<Lane>,
    pub(super) members: Vec<Identity>,
    /// The numbers of the events that were recorded in it.
    pub(super) events: Vec<u64>,
    pub(super) effects: Vec<Effect>,
    /// Whether some of its work went to another stream than the focus.
    pub(super) may_race: bool,
}

/// A way to have one stream's work follow another's.
#[derive(Clone, Copy, Debug)]
enum Order {
    WaitForEvent,
    SynchronizeEvent,
    PollEvent,
    SynchronizeStream,
    PollStream,
    AwaitStream,
    WaitForHostCall,
    SynchronizeContext,
}

impl Turn<'_> {
    /// This thread's capture that `lane` is in.
    pub(super) fn recording_of(&mut self, lane: &Lane) -> Option<&mut Recording> {
        self.actor.recordings.iter_mut().find(|it| it.members.contains(&lane.identity))
    }

    /// Has `call` queue work on `lane` that has these effects. The caller has locked their buffers.
    pub(super) fn submit<T>(
        &mut self,
        lane: &Arc<Lane>,
        effects: &[Effect],
        call: impl FnOnce() -> Result<T>,
    ) -> Outcome<T> {
        let is_tainted = self.actor.is_tainted;
        if is_tainted || self.recording_of(lane).is_some() {
            effects.iter().flat_map(Effect::buffers).for_each(|buffer| buffer.escape());
        }
        if let Some(recording) = self.recording_of(lane) {
            recording.effects.extend_from_slice(effects);
            recording.may_race |= recording.focus.identity != lane.identity;
            if is_tainted {
                effects.iter().for_each(|effect| effect.apply(None));
            }
            return Ok(call()?);
        }
        // In a callback the call is refused, so it needs no order.
        if !self.actor.is_callback {
            let buffers = Vec::from_iter(effects.iter().flat_map(Effect::buffers));
            buffers.iter().try_for_each(|buffer| self.order(lane, buffer))?;
        }
        let result = call();
        let is_certain = result.is_ok() && !is_tainted;
        effects.iter().for_each(|effect| effect.apply(is_certain.then_some(lane)));
        Ok(result?)
    }

    /// Makes sure that work which is queued on `lane` now follows the last use of `buffer`.
    fn order(&mut self, lane: &Lane, buffer: &Buffer) -> Outcome {
        if buffer.is_ordered() {
            return Ok(());
        }
        let last_use = buffer.shadow.lock().unwrap().last_use.clone();
        let earlier = match last_use {
            LastUse::Finished => return Ok(()),
            LastUse::On(identity, _) if identity.goes_before(lane.identity) => return Ok(()),
            LastUse::On(identity, earlier) => earlier.upgrade().filter(|_| identity.is_shared()),
            LastUse::Unknown => None,
        };
        if self.actor.is_confined() {
            return Err(Stop::Skipped);
        }
        let context = lane.stream.context();
        let Some(Lane { stream: earlier, .. }) = earlier.as_deref() else {
            return Ok(context.synchronize()?);
        };
        let mark = || Event::new(context).and_then(|event| earlier.record(&event).map(|()| event));
        use Order::*;
        Ok(match self.choose([
            WaitForEvent,
            WaitForEvent,
            SynchronizeEvent,
            PollEvent,
            SynchronizeStream,
            PollStream,
            AwaitStream,
            WaitForHostCall,
            SynchronizeContext,
        ]) {
            WaitForEvent => lane.stream.wait_for(&mark()?),
            SynchronizeEvent => mark()?.synchronize(),
            PollEvent => mark().and_then(|event| poll(|| event.is_done())),
            SynchronizeStream => earlier.synchronize(),
            PollStream => poll(|| earlier.is_done()),
            AwaitStream => block_on(earlier.done()),
            WaitForHostCall => earlier.call_host(|| Ok(()))?.wait(),
            SynchronizeContext => context.synchronize(),
        }?)
    }
}

fn poll(is_done: impl Fn() -> Result<bool>) -> Result<()> {
    while !is_done()? {
        thread::sleep(Duration::from_micros(10));
    }
    Ok(())
}
