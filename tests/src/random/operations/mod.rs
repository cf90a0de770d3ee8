//! All that a program can do. Each file has a table of operations, and their functions.

mod allocations;
mod buffers;
mod callbacks;
mod code;
mod contexts;
mod events;
mod extras;
#[cfg(target_os = "linux")]
mod files;
mod graphs;
mod lifetimes;
#[cfg(feature = "math")]
mod math;
mod recordings;
mod streams;
mod transfers;
mod views;

pub(super) use self::streams::{Identity, Lane};
use super::Driver;
use super::turn::{Outcome, Turn};

/// Where a step runs.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Thread,
    Capture,
    HostFunction,
    LogListener,
    /// A recording would take any work into its graph, so only steps that queue none come here.
    Recording,
}

pub(super) struct Operation {
    pub(super) name: &'static str,
    pub(super) run: fn(&mut Turn) -> Outcome,
    /// How often it comes on a thread, in a capture and in a host function.
    weights: [usize; 3],
    /// Whether it only drops, as a log listener may.
    is_a_drop: bool,
    /// Whether it queues nothing on its own thread, although it is no drop.
    is_idle: bool,
    /// Whether the simulator lacks what it uses.
    needs_a_gpu: bool,
    /// `Some(true)` if only programs with files have it, and `Some(false)` if only the others do.
    files: Option<bool>,
    /// Whether it captures or records.
    pub(super) begins_a_capture: bool,
    /// Whether it leads to the retiring of a stream, which holds other calls back as a capture does.
    pub(super) retires_a_stream: bool,
    /// Where its nested steps run, given where it does.
    pub(super) body: Option<fn(Place) -> Place>,
    /// How often it runs before the threads start.
    pub(super) at_the_start: usize,
}

/// An [`Operation`] with its function's name.
macro_rules! operation {
    ($run:ident, $weights:expr) => {
        $crate::random::operations::Operation::new(stringify!($run), $run, $weights)
    };
}

use operation;

impl Operation {
    const fn new(name: &'static str, run: fn(&mut Turn) -> Outcome, weights: [usize; 3]) -> Self {
        Self {
            name,
            run,
            weights,
            is_a_drop: false,
            is_idle: false,
            needs_a_gpu: false,
            files: None,
            begins_a_capture: false,
            retires_a_stream: false,
            body: None,
            at_the_start: 0,
        }
    }

    const fn with_body(self, place: fn(Place) -> Place) -> Self {
        Self { body: Some(place), ..self }
    }

    const fn at_the_start(self, times: usize) -> Self {
        Self { at_the_start: times, ..self }
    }

    const fn only_on_a_gpu(self) -> Self {
        Self { needs_a_gpu: true, ..self }
    }

    #[cfg(target_os = "linux")]
    const fn with_files(self) -> Self {
        Self { files: Some(true), ..self }
    }

    /// For what can leak an object. cuFile's would outlast the program, whose addresses are used again.
    const fn without_files(self) -> Self {
        Self { files: Some(false), ..self }
    }

    const fn captures(self) -> Self {
        Self { begins_a_capture: true, ..self }
    }

    const fn retires(self) -> Self {
        Self { retires_a_stream: true, ..self }
    }

    const fn only_drops(self) -> Self {
        Self { is_a_drop: true, ..self }
    }

    const fn queues_nothing(self) -> Self {
        Self { is_idle: true, ..self }
    }

    pub(super) fn runs_on(&self, driver: Driver) -> bool {
        driver == Driver::Real || !self.needs_a_gpu
    }

    pub(super) fn suits(&self, has_files: bool) -> bool {
        self.files.is_none_or(|it| it == has_files)
    }

    pub(super) fn weight(&self, place: Place) -> usize {
        match place {
            Place::LogListener if self.is_a_drop => self.weight(Place::HostFunction),
            Place::Recording if self.is_a_drop || self.is_idle => self.weight(Place::Capture),
            Place::LogListener | Place::Recording => 0,
            _ => self.weights[place as usize],
        }
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static Operation> {
    let tables = [
        contexts::OPERATIONS,
        streams::OPERATIONS,
        events::OPERATIONS,
        buffers::OPERATIONS,
        allocations::OPERATIONS,
        extras::OPERATIONS,
        views::OPERATIONS,
        transfers::OPERATIONS,
        #[cfg(target_os = "linux")]
        files::OPERATIONS,
        code::OPERATIONS,
        graphs::OPERATIONS,
        recordings::OPERATIONS,
        #[cfg(feature = "math")]
        math::OPERATIONS,
        callbacks::OPERATIONS,
        lifetimes::OPERATIONS,
    ];
    tables.into_iter().flatten()
}

pub(super) fn named(name: &str) -> &'static Operation {
    all().find(|it| it.name == name).unwrap_or_else(|| panic!("there is no operation `{name}`"))
}

/// A number that nothing else has.
fn unique() -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}
