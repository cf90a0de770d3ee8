//! Points in a stream's work that are set for the sake of a buffer's order.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use super::{Event, Stream};
use crate::Result;
use crate::driver::ownership::thread::{self, Turn};
use crate::driver::ownership::{guard, insist, lock};
use crate::driver::{CU_STREAM_PER_THREAD, CUevent_flags, Context};

/// Tells one queue of work from all others, past and present.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::driver) struct Lane {
    stream: u64,
    /// Zero, except for a per-thread stream.
    thread: u64,
}

/// The end of some work.
#[derive(Clone)]
pub(in crate::driver) enum Point {
    /// Wherever the stream has got to by the time that someone needs to know.
    Open(Stream),
    Recorded(Arc<Event>),
    /// No event could be recorded, so only a wait for the whole context covers it.
    Somewhere(Context),
}

/// What a stream needs to close open points while it is being captured, and so cannot record.
#[derive(Default)]
pub(in crate::driver) struct Marks {
    has_open_points: AtomicBool,
    before_capture: Mutex<Option<(Turn, Arc<Event>)>>,
}

impl Lane {
    /// One that no stream has.
    pub(in crate::driver) const NONE: Self = Self { stream: 0, thread: 0 };
}

impl Stream {
    #[inline]
    pub(in crate::driver) fn lane(&self) -> Lane {
        let thread = if self.raw() == CU_STREAM_PER_THREAD { thread::number() } else { 0 };
        // Any number of values may stand for a default stream.
        let is_default = self.raw() <= CU_STREAM_PER_THREAD;
        Lane {
            stream: if is_default { self.context().releases().id } else { self.inner.id },
            thread,
        }
    }

    /// Notes that work which no event follows may have to be waited for.
    pub(in crate::driver) fn expect_open_points(&self) {
        self.inner.marks.has_open_points.store(true, SeqCst);
    }

    /// A point that also covers work which has yet to be queued.
    pub(in crate::driver) fn open_point(&self) -> Point {
        if self.raw() == CU_STREAM_PER_THREAD {
            // Another thread could not record on it.
            return Point::Somewhere(self.context().clone());
        }
        self.expect_open_points();
        Point::Open(self.clone())
    }

    /// The end of the work so far, for a caller that has passed the guard. `spare` is used again if
    /// nothing else has it.
    pub(in crate::driver) fn point(&self, spare: Option<Arc<Event>>) -> Point {
        let is_usable =
            |it: &Arc<Event>| Arc::strong_count(it) == 1 && it.context() == self.context();
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING;
        let new = || Event::with_flags(self.context(), flags).map(Arc::new);
        let event = spare.filter(is_usable).map_or_else(new, Ok);
        let recorded = event.and_then(|event| self.record_unguarded(&event).map(|()| event));
        recorded.map_or_else(|_| Point::Somewhere(self.context().clone()), Point::Recorded)
    }

    /// The caller has claimed the stream, which is not yet in its capture.
    pub(super) fn mark_before_capture(&self) {
        if self.inner.marks.has_open_points.load(SeqCst)
            && !(self.is_exposed() && self.ask_if_captured().unwrap_or(true))
            && let (Point::Recorded(event), Some(turn)) = (self.point(None), thread::capture())
        {
            let _older = lock(&self.inner.marks.before_capture).replace((turn, event));
        }
    }

    /// Notes that work is about to run on it although it is claimed, as after a nested capture.
    pub(in crate::driver) fn outrun_mark_before_capture(&self) {
        if thread::capture().is_some() {
            let _older = lock(&self.inner.marks.before_capture).take();
        }
    }

    /// The end of the work so far, whoever is doing what with the stream. It never waits.
    fn point_from_outside(&self) -> Point {
        if let Some(_announced) = self.try_enter() {
            return self.point(None);
        }
        match lock(&self.inner.marks.before_capture).clone() {
            Some((turn, event)) if guard::captures_of(self.key()).contains(&turn) => {
                Point::Recorded(event)
            }
            _ => Point::Somewhere(self.context().clone()),
        }
    }
}

impl Point {
    pub(in crate::driver) fn context(&self) -> &Context {
        match self {
            Self::Open(stream) => stream.context(),
            Self::Recorded(event) => event.context(),
            Self::Somewhere(context) => context,
        }
    }

    /// Whether it is open on a stream that can be given no more work.
    pub(in crate::driver) fn is_abandoned(&self) -> bool {
        let is_gone =
            |stream: &Stream| stream.inner.is_owned && Arc::strong_count(&stream.inner) == 1;
        matches!(self, Self::Open(stream) if is_gone(stream) || stream.is_retired())
    }

    /// Fixes an open point where its stream is now, and gives the event if there is one.
    pub(in crate::driver) fn close(&mut self) -> Option<&Arc<Event>> {
        if let Self::Open(stream) = self {
            *self = stream.point_from_outside();
        }
        match self {
            Self::Recorded(event) => Some(event),
            _ => None,
        }
    }

    /// Waits on the host, also on a thread that is capturing.
    pub(in crate::driver) fn wait(&mut self) -> Result<()> {
        let context = self.context().clone();
        insist(|| match self.close() {
            Some(event) => event.wait(),
            None => context.releases().wait_for_device(),
        })
    }
}
