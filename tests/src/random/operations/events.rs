//! Events.

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Poll;

use cuda_api::Result;
use cuda_api::driver::{CUevent_flags, CUresult, Event};

use super::{Operation, operation, unique};
use crate::poll_once;
use crate::random::turn::{Expectation, Outcome, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(new_event, [3, 2, 1]).at_the_start(2),
    operation!(readopt_event, [1, 1, 1]),
    operation!(record, [6, 12, 1]),
    operation!(wait_for, [5, 3, 1]),
    operation!(query_event, [4, 1, 1]),
    operation!(synchronize_event, [4, 1, 1]),
    operation!(await_event, [4, 1, 1]),
    operation!(forget_an_await, [1, 1, 1]),
    operation!(time_events, [5, 1, 1]),
];

struct Marker {
    event: Event,
    number: u64,
    was_captured: AtomicBool,
}

impl Object for Marker {
    const NAME: &'static str = "event";
    const SLOTS: usize = 3;

    fn holds(&self) -> Vec<Resource> {
        vec![Resource::Event]
    }
}

impl Marker {
    /// The driver refuses an event that went into a graph, until it is recorded again.
    fn judge<T>(&self, result: Result<T>) -> Outcome {
        let status = result.as_ref().err().and_then(|error| error.status());
        let is_refused = status == Some(CUresult::CUDA_ERROR_INVALID_VALUE);
        result.map(drop).excused_if(is_refused && self.was_captured.load(SeqCst))
    }
}

fn new_event(turn: &mut Turn) -> Outcome {
    let context = turn.context()?;
    let event = if turn.one_in(3) {
        Event::with_flags(&context, CUevent_flags::CU_EVENT_DISABLE_TIMING)
    } else {
        Event::new(&context)
    };
    turn.put(Marker { event: event?, number: unique(), was_captured: AtomicBool::new(false) })
}

fn readopt_event(turn: &mut Turn) -> Outcome {
    let marker = turn.take::<Marker>()?;
    let context = marker.event.context().clone();
    // SAFETY: the handle was just given up.
    let event = unsafe { Event::from_raw(&context, marker.event.into_raw()) };
    turn.put(Marker { event, ..marker })
}

fn record(turn: &mut Turn) -> Outcome {
    let (lane, marker) = (turn.lane()?, turn.get::<Marker>()?);
    marker.was_captured.fetch_or(!turn.actor.recordings.is_empty(), SeqCst);
    let is_foreign = marker.event.context() != lane.stream.context();
    lane.stream.record(&marker.event).excused_if(is_foreign)?;
    for recording in &mut turn.actor.recordings {
        recording.events.retain(|number| *number != marker.number);
        recording
            .events
            .extend(recording.members.contains(&lane.identity).then_some(marker.number));
    }
    Ok(())
}

/// With a captured event, this forks the capture, and perhaps nothing joins it again.
fn wait_for(turn: &mut Turn) -> Outcome {
    let (lane, marker) = (turn.get::<super::Lane>()?, turn.get::<Marker>()?);
    marker.judge(lane.stream.wait_for(&marker.event))?;
    let mut recordings = turn.actor.recordings.iter_mut();
    if let Some(recording) = recordings.find(|it| it.events.contains(&marker.number)) {
        recording.members.push(lane.identity);
    }
    Ok(())
}

fn query_event(turn: &mut Turn) -> Outcome {
    let marker = turn.get::<Marker>()?;
    marker.judge(marker.event.is_done())
}

fn synchronize_event(turn: &mut Turn) -> Outcome {
    let marker = turn.get::<Marker>()?;
    marker.judge(marker.event.synchronize())
}

fn await_event(turn: &mut Turn) -> Outcome {
    let marker = turn.get::<Marker>()?;
    marker.judge(turn.await_or_cancel(marker.event.done()).unwrap_or(Ok(())))
}

/// The event is still being watched when it is dropped.
fn forget_an_await(turn: &mut Turn) -> Outcome {
    let marker = turn.get::<Marker>()?;
    let mut future = ManuallyDrop::new(marker.event.done());
    match poll_once(&mut *future) {
        Poll::Ready(result) => marker.judge(result),
        Poll::Pending => Ok(()),
    }
}

/// Either may be unrecorded, unfinished or without a time.
fn time_events(turn: &mut Turn) -> Outcome {
    let (start, end) = (turn.get::<Marker>()?, turn.get::<Marker>()?);
    end.event.elapsed_since(&start.event).map(drop).excused_if(true)
}
