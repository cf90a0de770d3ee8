//! Captures, and what may not happen beside one.

use std::collections::BTreeMap;

use crate::call::Call;
use crate::clock::{Clock, Point};
use crate::handles::{Handle, Id};
use crate::state::this_thread;
use crate::status::{Result, Status};
use crate::stream::{Event, Mark, Role};
use crate::work::{Task, Work};

/// A `CUstreamCaptureMode`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub(crate) struct Mode(u32);

impl Mode {
    const GLOBAL: Self = Self(0);
    const RELAXED: Self = Self(2);
}

pub(crate) struct Capture {
    pub(crate) thread: Id,
    pub(crate) mode: Mode,
    pub(crate) origin: Id,
    /// The streams in it, each with the captured work that it has got to.
    pub(crate) members: BTreeMap<Id, Clock>,
    pub(crate) nodes: Vec<Node>,
    /// What `cuStreamGetCaptureInfo` last pointed to.
    pub(crate) reported: Vec<Handle>,
    pub(crate) is_valid: bool,
    /// A node that has been added by hand, and that no stream follows yet.
    pub(crate) prepared: Option<Task>,
}

/// A captured task.
#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) handle: Handle,
    /// The node that it is a copy of.
    pub(crate) original: Option<Handle>,
    pub(crate) task: Task,
    pub(crate) point: Point,
    /// The captured work that it follows.
    pub(crate) before: Clock,
}

impl Node {
    /// One on `stream` that follows `work`, and becomes part of that.
    pub(crate) fn new(task: Task, stream: Id, work: &mut Clock) -> Self {
        let (before, point) = (work.clone(), work.tick(stream));
        Self { handle: Id::new().handle(), original: None, task, point, before }
    }
}

/// The positions of the last nodes in `work`, which no other in it follows.
pub(crate) fn frontier(nodes: &[Node], work: &Clock) -> Vec<usize> {
    let within = || nodes.iter().enumerate().filter(|(_, node)| work.has(node.point));
    let followed = Clock::from_iter(within().map(|(_, node)| &node.before));
    within().filter(|(_, node)| !followed.has(node.point)).map(|(index, _)| index).collect()
}

/// The first node that `is_wanted`, at any depth.
pub(crate) fn find_node<'a>(
    nodes: &'a mut [Node],
    is_wanted: &impl Fn(&Node) -> bool,
) -> Option<&'a mut Node> {
    nodes.iter_mut().find_map(|node| match is_wanted(node) {
        true => Some(node),
        false => match &mut node.task.work {
            Work::Nested { nodes, .. } => find_node(nodes, is_wanted),
            _ => None,
        },
    })
}

impl Capture {
    pub(crate) fn add(&mut self, stream: Id, task: Task) {
        self.nodes.push(Node::new(task, stream, self.members.entry(stream).or_default()));
    }

    pub(crate) fn into_nodes(self) -> Result<Vec<Node>> {
        Status::CAPTURE_INVALIDATED.unless(self.is_valid)?;
        let joined = &self.members[&self.origin];
        Status::CAPTURE_UNJOINED.unless(self.members.values().all(|work| joined.covers(work)))?;
        Ok(self.nodes)
    }
}

/// Something that a call uses, and that a capture may claim.
#[derive(Clone, Copy)]
pub(crate) enum Touch {
    Stream(Id),
    Event(Id),
    Context(Id),
}

impl Call {
    /// Notes that this call uses something from now until it returns.
    pub(crate) fn touch(&mut self, touch: Touch) {
        let name = self.name;
        self.thread().touches.push((touch, name));
        self.punish_foreign_calls();
    }

    /// Looks for a call in progress on something that another thread's capture has claimed.
    pub(crate) fn punish_foreign_calls(&self) {
        for (id, capture) in &self.captures {
            let others = self.threads.iter().filter(|(thread, _)| **thread != capture.thread);
            for (thread, (touch, name)) in
                others.flat_map(|(id, thread)| thread.touches.iter().map(move |touch| (id, touch)))
            {
                let Some(what) = self.claim(*id, *touch) else { continue };
                if *thread == this_thread() {
                    punish!(name, "foreign call during a capture: it uses {what}");
                }
                punish!(
                    name,
                    "foreign call during a capture: it was still in progress at another thread's \
                     {}, and uses {what}",
                    self.name
                );
            }
        }
    }

    /// How a capture claims what a call uses, if it does.
    fn claim(&self, id: Id, touch: Touch) -> Option<&'static str> {
        let capture = &self.captures[&id];
        match touch {
            Touch::Stream(stream) if capture.members.contains_key(&stream) => {
                Some("a capturing stream")
            }
            Touch::Stream(stream) => self
                .blocks_legacy(capture, stream)
                .then_some("the default stream, while a blocking stream is captured"),
            Touch::Event(event) => match self.events.get(&event) {
                Some(Event { mark: Mark::Captured { capture, .. }, .. }) if *capture == id => {
                    Some("an event that was recorded in the capture")
                }
                _ => None,
            },
            Touch::Context(context) => self
                .is_within(capture, context)
                .then_some("the whole context of a capturing stream"),
        }
    }

    fn is_within(&self, capture: &Capture, context: Id) -> bool {
        capture.members.keys().any(|member| self.streams[member].context == context)
    }

    /// Whether `stream` is a legacy stream that would have to keep in order with `capture`.
    fn blocks_legacy(&self, capture: &Capture, stream: Id) -> bool {
        let legacy = &self.streams[&stream];
        let mut members = capture.members.keys().map(|member| &self.streams[member]);
        legacy.role == Role::Legacy
            && members.any(|member| member.context == legacy.context && member.role.is_blocking())
    }

    pub(crate) fn is_blocked_legacy(&self, stream: Id) -> bool {
        self.captures.values().any(|capture| self.blocks_legacy(capture, stream))
    }

    pub(crate) fn capture_of(&self, stream: Id) -> Option<Id> {
        let mut captures = self.captures.iter();
        captures.find(|(_, capture)| capture.members.contains_key(&stream)).map(|(id, _)| *id)
    }

    /// Invalidates the captures that `is_hit` picks, and fails with `status` if there are any.
    pub(crate) fn invalidate(
        &mut self,
        status: Status,
        is_hit: impl Fn(&Self, Id, &Capture) -> bool,
    ) -> Result {
        let hit = self.captures.iter().filter(|(id, capture)| is_hit(self, **id, capture));
        let hit = Vec::from_iter(hit.map(|(id, _)| *id));
        hit.iter().for_each(|id| self.captures.get_mut(id).unwrap().is_valid = false);
        status.unless(hit.is_empty())
    }

    /// The capture that takes the work of `stream`, or `None` if that work runs.
    pub(crate) fn capture_for(&mut self, stream: Id) -> Result<Option<Id>> {
        self.invalidate(Status::CAPTURE_IMPLICIT, |call, _, it| call.blocks_legacy(it, stream))?;
        let capture = self.capture_of(stream);
        Status::CAPTURE_INVALIDATED.unless(capture.is_none_or(|id| self.captures[&id].is_valid))?;
        Ok(capture)
    }

    /// For a call on `stream` that cannot be captured.
    pub(crate) fn forbid_capture_of(&mut self, stream: Id) -> Result {
        let capture = self.capture_for(stream)?;
        self.invalidate(Status::CAPTURE_UNSUPPORTED, |_, id, _| Some(id) == capture)
    }

    /// For a call on a whole context.
    pub(crate) fn forbid_capture_in(&mut self, context: Id) -> Result {
        self.touch(Touch::Context(context));
        self.invalidate(Status::CAPTURE_UNSUPPORTED, |call, _, it| call.is_within(it, context))
    }

    /// For a call that allocates, frees or waits, which the captures' and the thread's modes may forbid.
    pub(crate) fn obey_capture_modes(&mut self) -> Result {
        let mode = self.thread().capture_mode;
        self.invalidate(Status::CAPTURE_UNSUPPORTED, |_, _, capture| {
            if capture.thread == this_thread() {
                mode != Mode::RELAXED && capture.mode != Mode::RELAXED
            } else {
                mode == Mode::GLOBAL && capture.mode == Mode::GLOBAL
            }
        })
    }
}
