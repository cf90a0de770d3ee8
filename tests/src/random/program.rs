//! Making a program from a seed, and printing it.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::Driver;
use super::operations::{self, Operation, Place};

/// How deep bodies nest.
const DEPTH: usize = 3;

pub(super) struct Program {
    pub(super) seed: u64,
    pub(super) setting: Setting,
    /// Makes some objects before the threads start.
    pub(super) prologue: Body,
    pub(super) threads: Vec<Body>,
    /// Has a host function drop what the threads have left, in some programs.
    pub(super) epilogue: Option<Body>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    pub(super) devices: usize,
    /// Whether the contexts are held from outside. If not, any drop may be that of the last one.
    pub(super) is_anchored: bool,
    pub(super) failures: Failures,
    /// Whether it ends with `Context::synchronize`, even if its last context's drop would do.
    pub(super) ends_with_a_wait: bool,
    pub(super) has_captures: bool,
    /// Whether one of its steps can hold other threads' calls back.
    pub(super) may_time_out: bool,
}

/// What the simulator injects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failures {
    None,
    /// No release and no wait fails, so nothing may leak.
    Mild,
    Anywhere,
    FaultAfter(u32),
}

pub(super) type Body = Arc<[Step]>;

pub(super) struct Step {
    pub(super) operation: &'static Operation,
    /// Seeds the operation's own choices.
    pub(super) dice: u64,
    pub(super) body: Body,
    /// What it chose, and how it ended.
    notes: Mutex<String>,
    has_succeeded: AtomicBool,
}

impl Step {
    pub(super) fn note(&self, note: fmt::Arguments) {
        *self.notes.lock().unwrap() += &format!(" {note}");
    }

    pub(super) fn succeed(&self) {
        self.has_succeeded.store(true, Relaxed);
    }

    pub(super) fn has_succeeded(&self) -> bool {
        self.has_succeeded.load(Relaxed)
    }
}

struct Generator {
    random: Rng,
    /// Each program leaves out some operations, which makes the others meet more often.
    operations: Vec<&'static Operation>,
}

impl Generator {
    fn step(&mut self, operation: &'static Operation, place: Place, depth: usize) -> Step {
        let length = if depth < DEPTH { self.random.usize(1..8 - 2 * depth) } else { 0 };
        let body = operation.body.map(|inside| self.body(inside(place), length, depth + 1));
        Step {
            operation,
            dice: self.random.u64(..),
            body: body.unwrap_or_default(),
            notes: Mutex::default(),
            has_succeeded: AtomicBool::new(false),
        }
    }

    /// The threads seldom come to this, so it would meet an object in a rare state only by luck.
    fn epilogue(&mut self) -> Body {
        let [call_host, drop_all] = ["call_host", "drop_all"]
            .map(|it| self.step(operations::named(it), Place::Thread, DEPTH));
        Arc::new([Step { body: Arc::new([drop_all]), ..call_host }])
    }

    fn body(&mut self, place: Place, length: usize, depth: usize) -> Body {
        let weighted = self.operations.iter().map(|it| std::iter::repeat_n(*it, it.weight(place)));
        let lots = Vec::from_iter(weighted.flatten());
        let steps = (0..length).filter_map(|_| {
            let operation = self.random.choice(&lots)?;
            Some(self.step(operation, place, depth))
        });
        steps.collect()
    }
}

impl Program {
    pub(super) fn generate(seed: u64, driver: Driver) -> Self {
        let mut random = Rng::with_seed(seed);
        let failures: Failures = match random.u8(..12) {
            0 | 1 => Failures::Mild,
            2 => Failures::Anywhere,
            3 => Failures::FaultAfter(random.u32(..200)),
            _ => Failures::None,
        };
        let has_files: bool = failures == Failures::None && random.u8(..3) == 0;
        let suitable = || operations::all().filter(|it| it.suits(has_files));
        let operations = suitable().filter(|_| random.u8(..5) > 0).collect();
        let mut generator = Generator { random: random.fork(), operations };
        let makers = suitable().flat_map(|it| std::iter::repeat_n(it, it.at_the_start));
        let prologue: Body = makers.map(|maker| generator.step(maker, Place::Thread, 0)).collect();
        let threads: Vec<Body> = (0..random.usize(1..=4))
            .map(|_| generator.body(Place::Thread, random.usize(4..32), 0))
            .collect();

        let steps: Vec<&Step> = steps_of(&threads);
        let has_captures: bool = steps.iter().any(|it| it.operation.begins_a_capture);
        let mut setting = Setting {
            devices: if random.u8(..5) == 0 { 2 } else { 1 },
            is_anchored: random.u8(..4) > 0,
            failures,
            // What cuFile has put off keeps its context alive.
            ends_with_a_wait: has_files || random.bool(),
            has_captures,
            may_time_out: has_captures || steps.iter().any(|it| it.operation.retires_a_stream),
        };
        if driver == Driver::Real {
            // Bringing a context to life takes a fifth of a second.
            setting =
                Setting { devices: 1, is_anchored: true, failures: Failures::None, ..setting };
        }
        let epilogue: Option<Body> = random.bool().then(|| generator.epilogue());
        Self { seed, setting, prologue, threads, epilogue }
    }

    /// All steps, nested ones too.
    pub(super) fn steps(&self) -> Vec<&Step> {
        steps_of(self.threads.iter().chain([&self.prologue]).chain(&self.epilogue))
    }
}

fn steps_of<'a>(bodies: impl IntoIterator<Item = &'a Body>) -> Vec<&'a Step> {
    let mut steps = Vec::from_iter(bodies.into_iter().flat_map(|body| body.iter()));
    let mut next = 0;
    while let Some(&step) = steps.get(next) {
        steps.extend(step.body.iter());
        next += 1;
    }
    steps
}

/// This neither allocates nor waits, since it also runs after a crash.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?}\nfirst", self.setting)?;
        write_body(f, &self.prologue, 4)?;
        for (index, body) in self.threads.iter().enumerate() {
            writeln!(f, "thread {index}")?;
            write_body(f, body, 4)?;
        }
        if let Some(body) = &self.epilogue {
            writeln!(f, "last")?;
            write_body(f, body, 4)?;
        }
        Ok(())
    }
}

fn write_body(f: &mut fmt::Formatter<'_>, body: &[Step], indent: usize) -> fmt::Result {
    body.iter().try_for_each(|step| {
        let notes = step.notes.try_lock();
        let notes = notes.as_ref().map_or("", |notes| notes.as_str());
        writeln!(f, "{:indent$}{}{notes}", "", step.operation.name)?;
        write_body(f, &step.body, indent + 4)
    })
}
