//! Drops, leaks, panics and threads.

use std::time::Duration;
use std::{mem, panic, thread};

use cuda_api::driver::LogListener;

use super::{Operation, Place, operation};
use crate::random::turn::{Actor, Outcome, Stop, Turn};

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(drop_one, [8, 24, 40]).only_drops(),
    operation!(drop_all, [0, 1, 1]).only_drops(),
    operation!(unwind, [1, 3, 4]).only_drops(),
    operation!(forget, [1, 1, 1]).without_files(),
    operation!(join_a_thread, [2, 10, 0]).with_body(|_| Place::Thread).queues_nothing(),
    operation!(dawdle, [2, 16, 8]).queues_nothing(),
];

fn drop_one(turn: &mut Turn) -> Outcome {
    turn.take_any().map(drop)
}

fn drop_all(turn: &mut Turn) -> Outcome {
    turn.actor.world.clear();
    Ok(())
}

/// Panics with an object in hand.
fn unwind(turn: &mut Turn) -> Outcome {
    let _held = turn.take_any().ok();
    panic::resume_unwind(Box::new("as the program intends"))
}

fn forget(turn: &mut Turn) -> Outcome {
    let entry = turn.take_any()?;
    // On a GPU it would hear the errors of all later programs, and slow them down.
    if entry.object.is::<LogListener>() {
        return Err(Stop::Skipped);
    }
    turn.actor.world.excuse(&entry.holds);
    mem::forget(entry.object);
    Ok(())
}

/// In a capture, the thread may wait for that capture, which only the timeout ends.
fn join_a_thread(turn: &mut Turn) -> Outcome {
    if turn.actor.is_callback {
        return Err(Stop::Skipped);
    }
    let (mut actor, body) = (Actor::new(&turn.actor.world), turn.step.body.clone());
    thread::spawn(move || actor.run_catching(&body)).join().unwrap();
    Ok(())
}

/// Gives other threads time to run into a capture or a host function.
fn dawdle(turn: &mut Turn) -> Outcome {
    thread::sleep(Duration::from_micros(turn.dice.u64(..500)));
    Ok(())
}
