//! The functions through which a test steers and watches the simulator.
//! `cuda_api_tests::simulator` declares and explains them.

use std::ffi::{CStr, c_char};
use std::{iter, mem};

use crate::call::Call;
use crate::clock::Clock;
use crate::failures::{Failures, Planned};
use crate::handles::Kind;
use crate::state::{State, lock};
use crate::status::Status;

#[unsafe(no_mangle)]
extern "C" fn simulator_reset(seed: u64) {
    simulator_drain();
    let mut state = lock();
    // Listeners belong to the process, and one may still be waiting to be unregistered.
    *state = State { listeners: mem::take(&mut state.listeners), ..State::new(seed) };
}

#[unsafe(no_mangle)]
extern "C" fn simulator_hold() {
    lock().device.is_held = true;
}

#[unsafe(no_mangle)]
extern "C" fn simulator_drain() {
    let mut call = Call::new("drain");
    let was_held = mem::replace(&mut call.device.is_held, false);
    while call.has_tasks() || !call.device.host.is_idle() {
        if !call.step(None) {
            call.block();
        }
    }
    call.device.is_held = was_held;
    let everything = Clock::from_iter(call.streams.values().map(|stream| &stream.queued));
    call.device.synchronized = everything.clone();
    call.device.seen = everything;
}

#[unsafe(no_mangle)]
extern "C" fn simulator_punish_races() {
    lock().memory.punishes_races = true;
}

#[unsafe(no_mangle)]
extern "C" fn simulator_call_host_functions_twice() {
    lock().device.host.calls_twice = true;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn simulator_fail(function: *const c_char, nth: u32, status: Status) {
    // SAFETY: the caller passes a string.
    let function = unsafe { CStr::from_ptr(function) }.to_string_lossy().into_owned();
    let nth = (nth > 0).then_some(nth.into());
    lock().failures.planned.push(Planned { function, nth, status });
}

#[unsafe(no_mangle)]
extern "C" fn simulator_fail_at_random(per_mille: u32, spares_releases_and_waits: bool) {
    let failures = &mut lock().failures;
    failures.per_mille = per_mille;
    failures.spares_releases_and_waits = spares_releases_and_waits;
}

#[unsafe(no_mangle)]
extern "C" fn simulator_fault_after(calls: u32) {
    lock().failures.fault_after = Some(calls);
}

#[unsafe(no_mangle)]
extern "C" fn simulator_stop_failing() {
    let failures = &mut lock().failures;
    *failures = Failures { has_cause_to_leak: failures.has_cause_to_leak, ..Failures::default() };
}

#[unsafe(no_mangle)]
extern "C" fn simulator_blocked_calls() -> usize {
    lock().threads.values().filter(|thread| thread.is_blocked).count()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn simulator_calls(part: *const c_char) -> usize {
    // SAFETY: the caller passes a string.
    let part = unsafe { CStr::from_ptr(part) }.to_string_lossy();
    lock().calls.iter().filter(|(name, _)| name.contains(&*part)).map(|(_, count)| count).sum()
}

#[unsafe(no_mangle)]
extern "C" fn simulator_captures() -> usize {
    lock().captures.len()
}

#[unsafe(no_mangle)]
extern "C" fn simulator_live() -> usize {
    unreleased(&lock()).len()
}

/// `excused` names a [`Kind`] for each object that may be left. Each of those may hold on to any
/// references to contexts.
#[unsafe(no_mangle)]
unsafe extern "C" fn simulator_finish(excused: *const c_char) {
    // SAFETY: the caller passes a string.
    let excused = unsafe { CStr::from_ptr(excused) }.to_string_lossy();
    simulator_drain();
    let mut left = unreleased(&lock());
    for name in excused.split_whitespace() {
        left.retain(|(kind, _)| *kind != Kind::Context);
        if let Some(index) = left.iter().position(|(kind, _)| format!("{kind:?}") == name) {
            left.remove(index);
        }
    }
    if !left.is_empty() {
        let left = Vec::from_iter(left.iter().map(|(kind, call)| format!("{kind:?} from {call}")));
        punish!("at the end", "leak: {}", left.join(", "));
    }
    if simulator_captures() > 0 {
        punish!("at the end", "leak: a capture from cuStreamBeginCapture_v2");
    }
}

/// Each object and each reference to a context, with the call that made it.
fn unreleased(state: &State) -> Vec<(Kind, &'static str)> {
    let contexts = state.contexts.live.values();
    let references =
        contexts.flat_map(|it| iter::repeat_n((Kind::Context, it.origin), it.references));
    state
        .handles
        .unreleased()
        .map(|object| (object.kind, object.origin))
        .chain(references)
        .collect()
}
