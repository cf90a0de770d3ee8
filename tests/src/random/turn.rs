//! Running one step, and judging how it ended.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::task::Poll;

use cuda_api::{Error, ErrorKind, Result};
use fastrand::Rng;

use super::program::{Failures, Step};
use super::shadow::Recording;
use super::world::{Entry, Object, World};
use crate::{block_on, is_timeout, poll_once};

/// Why a step did not succeed.
pub(super) enum Stop {
    /// What it needs is not there, or another thread has it.
    Skipped,
    /// The API refused what was wrong on purpose, before the driver saw it.
    Refused,
    /// An error that the operation knows a reason for.
    Excused(Error),
    /// An error that fails the test, unless the circumstances explain it.
    Failed(Error),
}

pub(super) type Outcome<T = ()> = std::result::Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Ways for an operation to say what it expects of a call.
pub(super) trait Expectation<T> {
    fn excused_if(self, has_reason: bool) -> Outcome<T>;
    fn must_be_refused(self) -> Outcome;
}

impl<T> Expectation<T> for Result<T> {
    fn excused_if(self, has_reason: bool) -> Outcome<T> {
        self.map_err(if has_reason { Stop::Excused } else { Stop::Failed })
    }

    fn must_be_refused(self) -> Outcome {
        let error = self.err().expect("a wrong argument was accepted");
        Err(if error.kind() == ErrorKind::InvalidArgument { Stop::Refused } else { error.into() })
    }
}

/// A thread or a callback that runs steps.
pub(super) struct Actor {
    pub(super) world: Arc<World>,
    pub(super) is_callback: bool,
    /// Its captures, the innermost last.
    pub(super) recordings: Vec<Recording>,
    /// Whether a call has failed in those, after which the driver's view of them is unknown.
    pub(super) is_tainted: bool,
}

thread_local! {
    /// How many steps of callbacks the thread is in. It stays above zero on the driver's own thread.
    static CALLBACKS: Cell<u32> = const { Cell::new(0) };
}

impl Actor {
    pub(super) fn is_in_a_callback() -> bool {
        CALLBACKS.get() > 0
    }

    pub(super) fn new(world: &Arc<World>) -> Self {
        Self { world: world.clone(), is_callback: false, recordings: Vec::new(), is_tainted: false }
    }

    pub(super) fn callback(world: &Arc<World>) -> Self {
        Self { is_callback: true, ..Self::new(world) }
    }

    /// What a host function carries is dropped on this thread too, after its steps.
    pub(super) fn host_function(world: &Arc<World>) -> Self {
        CALLBACKS.set(1);
        Self::callback(world)
    }

    /// Whether it is somewhere that waits and allocations are forbidden.
    pub(super) fn is_confined(&self) -> bool {
        self.is_callback || !self.recordings.is_empty()
    }

    /// Runs steps until one panics.
    pub(super) fn run(&mut self, body: &[Step]) {
        body.iter().for_each(|step| self.take_turn(step));
    }

    /// Runs all steps, whichever of them panic.
    pub(super) fn run_catching(&mut self, body: &[Step]) {
        for step in body {
            panic::catch_unwind(AssertUnwindSafe(|| self.take_turn(step))).ok();
        }
    }

    fn take_turn(&mut self, step: &Step) {
        let machine = &self.world.machine;
        if !step.operation.runs_on(machine.driver)
            || machine.skipped.iter().any(|it| it.name == step.operation.name)
        {
            return;
        }
        step.note(format_args!("began"));
        let outer = CALLBACKS.replace(CALLBACKS.get() + u32::from(self.is_callback));
        let mut turn = Turn { actor: self, step, dice: Rng::with_seed(step.dice) };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| (step.operation.run)(&mut turn)));
        CALLBACKS.set(outer);
        match outcome.unwrap_or_else(|payload| {
            step.note(format_args!("-> panicked"));
            step.succeed();
            panic::resume_unwind(payload)
        }) {
            Ok(()) => {
                step.note(format_args!("-> done"));
                step.succeed();
            }
            Err(Stop::Skipped) => step.note(format_args!("-> skipped")),
            Err(Stop::Refused) => step.note(format_args!("-> refused")),
            Err(Stop::Excused(error)) => self.fail(step, &error),
            Err(Stop::Failed(error)) => {
                self.fail(step, &error);
                let is_explained = self.is_confined() || self.is_to_be_expected(&error);
                assert!(is_explained, "{} failed for no reason: {error}", step.operation.name);
            }
        }
    }

    fn fail(&mut self, step: &Step, error: &Error) {
        step.note(format_args!("-> {}", error.to_string().lines().next().unwrap_or_default()));
        self.taint();
    }

    pub(super) fn taint(&mut self) {
        self.is_tainted = !self.recordings.is_empty();
    }

    /// Whether any call of this program may fail so.
    pub(super) fn is_to_be_expected(&self, error: &Error) -> bool {
        let setting = self.world.setting;
        setting.failures != Failures::None || setting.may_time_out && is_timeout(error)
    }
}

/// What an operation works with.
pub(super) struct Turn<'a> {
    pub(super) actor: &'a mut Actor,
    pub(super) step: &'a Step,
    pub(super) dice: Rng,
}

impl Turn<'_> {
    pub(super) fn one_in(&mut self, chances: u8) -> bool {
        self.dice.u8(..chances) == 0
    }

    /// Picks one of `options`, and notes it in the printed program.
    pub(super) fn choose<T: std::fmt::Debug, const N: usize>(&mut self, options: [T; N]) -> T {
        let choice = self.dice.choice(options).unwrap();
        self.step.note(format_args!("{choice:?}"));
        choice
    }

    /// Awaits `work`, or starts to and cancels that.
    pub(super) fn await_or_cancel<T>(
        &mut self,
        work: impl IntoFuture<Output = Result<T>, IntoFuture: Unpin>,
    ) -> Option<Result<T>> {
        let mut future = work.into_future();
        match self.choose(["awaits", "awaits", "cancels"]) {
            "awaits" => Some(block_on(future)),
            _ => match poll_once(&mut future) {
                Poll::Ready(result) => Some(result),
                Poll::Pending => None,
            },
        }
    }

    pub(super) fn run_body(&mut self) {
        self.actor.run(&self.step.body);
    }

    /// Keeps an object, which may drop an older one.
    pub(super) fn put(&mut self, object: impl Object) -> Outcome {
        let ((name, index), _older) = self.actor.world.put(object, &mut self.dice);
        self.step.note(format_args!("into {name}{index}"));
        Ok(())
    }

    fn pick(&mut self, name: Option<&str>, removes: bool) -> Outcome<Entry> {
        let picked = self.actor.world.pick(name, removes, &mut self.dice);
        let ((name, index), entry) = picked.ok_or(Stop::Skipped)?;
        self.step.note(format_args!("{name}{index}"));
        Ok(entry)
    }

    /// Shares some object of a type.
    pub(super) fn get<T: Object>(&mut self) -> Outcome<Arc<T>> {
        Ok(self.pick(Some(T::NAME), false)?.object.downcast().unwrap())
    }

    /// Removes some object of a type. If another step shares it, that one will drop it.
    pub(super) fn take<T: Object>(&mut self) -> Outcome<T> {
        let shared = self.pick(Some(T::NAME), true)?.object.downcast().unwrap();
        Arc::into_inner(shared).ok_or(Stop::Skipped)
    }

    /// Removes some object of any type.
    pub(super) fn take_any(&mut self) -> Outcome<Entry> {
        self.pick(None, true)
    }
}
