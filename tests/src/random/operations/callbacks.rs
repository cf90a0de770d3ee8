//! Host functions and log listeners.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use cuda_api::driver::{HostCall, LogListener};
use cuda_api::{Error, ErrorKind};

use super::{Operation, Place, operation};
use crate::random::turn::{Actor, Expectation, Outcome, Stop, Turn};
use crate::random::world::{Entry, Object};
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(call_host, [8, 2, 1]).with_body(|_| Place::HostFunction),
    operation!(query_host_call, [2, 1, 1]),
    operation!(wait_for_host_call, [5, 1, 2]),
    operation!(listen, [3, 1, 1]).with_body(|_| Place::LogListener).without_files(),
    operation!(check_listener, [6, 1, 1]),
];

const OWN_ERROR: &str = "the host function gives up";

struct Call {
    /// It hands back the object that it was given, if any.
    call: Mutex<HostCall<Option<Entry>>>,
    gives_up: bool,
    carries: Vec<Resource>,
}

impl Object for Call {
    const NAME: &'static str = "call";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        [&[Resource::Event], &self.carries[..]].concat()
    }
}

impl Object for LogListener {
    const NAME: &'static str = "listener";
    const SLOTS: usize = 1;

    fn holds(&self) -> Vec<Resource> {
        Vec::new()
    }
}

fn call_host(turn: &mut Turn) -> Outcome {
    let (lane, gives_up) = (turn.lane()?, turn.one_in(4));
    let cargo = turn.one_in(2).then(|| turn.take_any().ok()).flatten();
    let carries = cargo.as_ref().map(|entry| entry.holds.clone()).unwrap_or_default();
    let (world, body) = (turn.actor.world.clone(), turn.step.body.clone());
    let queued = lane.stream.call_host(move || {
        Actor::host_function(&world).run(&body);
        if gives_up { Err(Error::invalid_argument(OWN_ERROR)) } else { Ok(cargo) }
    });
    if turn.actor.is_callback || turn.recording_of(&lane).is_some() {
        return queued.must_be_refused();
    }
    turn.put(Call { call: Mutex::new(queued?), gives_up, carries })
}

fn query_host_call(turn: &mut Turn) -> Outcome {
    let shared = turn.get::<Call>()?;
    let call = shared.call.try_lock().map_err(|_| Stop::Skipped)?;
    Ok(call.is_done().map(drop)?)
}

fn wait_for_host_call(turn: &mut Turn) -> Outcome {
    let Call { call, gives_up, .. } = turn.take()?;
    // It gives a finished closure's result even if the wait itself has failed.
    turn.actor.taint();
    let call = call.into_inner().unwrap();
    let waited = if turn.one_in(2) { Some(call.wait()) } else { turn.await_or_cancel(call) };
    let Some(waited) = waited else { return Ok(()) };
    match waited {
        Ok(_) => assert!(!gives_up, "a host function's error was lost"),
        Err(error) if error.kind() == ErrorKind::Panic => {}
        Err(error) if gives_up && error.to_string() == OWN_ERROR => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// The body runs at the first message.
fn listen(turn: &mut Turn) -> Outcome {
    let (world, body) = (Arc::downgrade(&turn.actor.world), turn.step.body.clone());
    let has_run = AtomicBool::new(false);
    let listener = LogListener::new(move |_, _| {
        if let Some(world) = world.upgrade().filter(|_| !has_run.swap(true, SeqCst)) {
            Actor::callback(&world).run(&body);
        }
        Ok(())
    });
    let is_too_old = listener.as_ref().is_err_and(Error::is_unavailable);
    turn.put(listener.excused_if(is_too_old)?)
}

fn check_listener(turn: &mut Turn) -> Outcome {
    let checked = turn.get::<LogListener>()?.check();
    let has_panicked = checked.as_ref().is_err_and(|error| error.kind() == ErrorKind::Panic);
    checked.excused_if(has_panicked)
}
