//! Streams and events, and the order that they give to work.

use std::collections::VecDeque;

use crate::call::Call;
use crate::capture::Touch;
use crate::clock::{Clock, Point};
use crate::handles::{Handle, Id, Kind};
use crate::state::this_thread;
use crate::status::Result;
use crate::work::{Stamp, Task, Work};

pub(crate) const LEGACY: Handle = 1;
const PER_THREAD: Handle = 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Legacy,
    PerThread(Id),
    Blocking,
    NonBlocking,
}

impl Role {
    /// Whether such a stream keeps in order with the legacy stream.
    pub(crate) fn is_blocking(self) -> bool {
        matches!(self, Self::Blocking | Self::PerThread(_))
    }
}

pub(crate) struct Stream {
    pub(crate) context: Id,
    pub(crate) role: Role,
    /// It changes nothing.
    pub(crate) priority: i32,
    /// Those that have not started.
    pub(crate) tasks: VecDeque<Queued>,
    /// All its work so far.
    pub(crate) queued: Clock,
}

impl Stream {
    pub(crate) fn new(context: Id, role: Role) -> Self {
        Self { context, role, priority: 0, tasks: VecDeque::new(), queued: Clock::default() }
    }
}

pub(crate) struct Queued {
    pub(crate) task: Task,
    pub(crate) point: Point,
    pub(crate) before: Clock,
}

pub(crate) struct Event {
    pub(crate) context: Id,
    pub(crate) keeps_time: bool,
    pub(crate) mark: Mark,
}

/// Where an event was last recorded.
#[derive(Clone)]
pub(crate) enum Mark {
    Never,
    Queued { work: Clock, stamp: Stamp },
    Captured { work: Clock, capture: Id },
}

impl Call {
    /// The stream that this call uses, whatever context is current.
    pub(crate) fn any_stream(&mut self, handle: Handle) -> Result<Id> {
        let stream = match handle {
            0 | LEGACY => self.default_stream(Role::Legacy)?,
            PER_THREAD => self.default_stream(Role::PerThread(this_thread()))?,
            _ => self.find(Kind::Stream, handle).id,
        };
        self.touch(Touch::Stream(stream));
        Ok(stream)
    }

    /// The stream that this call uses, whose context must be current.
    pub(crate) fn stream(&mut self, handle: Handle) -> Result<Id> {
        let stream = self.any_stream(handle)?;
        self.require_current(self.streams[&stream].context)?;
        Ok(stream)
    }

    fn default_stream(&mut self, role: Role) -> Result<Id> {
        let context = self.current_context()?;
        let known = self.streams.iter().find(|(_, it)| it.context == context && it.role == role);
        let id = known.map_or_else(Id::new, |(id, _)| *id);
        self.streams.entry(id).or_insert_with(|| Stream::new(context, role));
        Ok(id)
    }

    /// The event that this call uses.
    pub(crate) fn event(&mut self, handle: Handle) -> Id {
        let event = self.find(Kind::Event, handle).id;
        self.touch(Touch::Event(event));
        event
    }

    /// The work that a task would follow if it were queued on `stream` now.
    pub(crate) fn ahead_of(&self, stream: Id) -> Clock {
        let ours = &self.streams[&stream];
        let is_ahead = |other: &&Stream| {
            other.context == ours.context
                && (ours.role == Role::Legacy && other.role.is_blocking()
                    || other.role == Role::Legacy && ours.role.is_blocking())
        };
        let others = self.streams.values().filter(is_ahead).map(|other| &other.queued);
        others.chain([&ours.queued, &self.device.seen]).collect()
    }

    /// The work that a wait for `stream` covers.
    pub(crate) fn work_of(&self, stream: Id) -> Clock {
        match &self.streams[&stream] {
            Stream { role: Role::Legacy, .. } => self.ahead_of(stream),
            Stream { queued, .. } => queued.clone(),
        }
    }

    pub(crate) fn task(&self, work: Work) -> Task {
        Task { origin: self.name, module: None, work }
    }

    /// Captures a task or queues it.
    pub(crate) fn submit(&mut self, stream: Id, task: Task) -> Result {
        match self.capture_for(stream)? {
            Some(capture) => self.captures.get_mut(&capture).unwrap().add(stream, task),
            None => drop(self.queue(stream, task, &Clock::default())),
        }
        Ok(())
    }

    /// Queues a task that also follows the work in `after`, and gives the work up to its end.
    pub(crate) fn queue(&mut self, id: Id, task: Task, after: &Clock) -> Clock {
        let before = Clock::from_iter([&self.ahead_of(id), after]);
        let mut end = before.clone();
        let (point, name) = (end.tick(id), self.name);
        self.memory.note(name, &task, point, &before);
        if !self.has_tasks() {
            self.wake_device();
        }
        let stream = self.streams.get_mut(&id).unwrap();
        stream.tasks.push_back(Queued { task, point, before });
        stream.queued = end.clone();
        end
    }
}
