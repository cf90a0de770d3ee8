//! Running the streams' work, late and out of step.

use fastrand::Rng;

use crate::clock::Clock;
use crate::handles::Id;
use crate::host::{self, Host};
use crate::state::{PROGRESS, State};
use crate::status::{Result, Status};
use crate::stream::Queued;
use crate::work::Work;

#[derive(Default)]
pub(crate) struct Device {
    /// The work that is done.
    pub(crate) finished: Clock,
    /// The work that the program has seen to be done, on any of its threads.
    pub(crate) seen: Clock,
    /// The part of that which pools know of. The wait inside a free does not tell them.
    pub(crate) synchronized: Clock,
    /// The chance, in 256, that one more task runs when a call begins.
    eagerness: u8,
    /// Whether a task runs only once a call waits for it.
    pub(crate) is_held: bool,
    /// How many calls have begun.
    pub(crate) calls: u64,
    pub(crate) host: Host,
    nanoseconds: u64,
    has_faulted: bool,
}

impl Device {
    pub(crate) fn new(random: &mut Rng) -> Self {
        Self { eagerness: random.u8(8..128), ..Self::default() }
    }

    pub(crate) fn health(&self) -> Result {
        Status::LAUNCH_FAILED.unless(!self.has_faulted)
    }
}

impl State {
    pub(crate) fn run_a_little(&mut self) {
        self.device.calls += 1;
        while self.has_tasks() && self.seeded.0.u8(..) < self.device.eagerness && self.step(None) {}
    }

    pub(crate) fn has_tasks(&self) -> bool {
        self.streams.values().any(|stream| !stream.tasks.is_empty())
    }

    /// Starts the next task of some stream, if any can start. A held device starts only `awaited`.
    pub(crate) fn step(&mut self, awaited: Option<&Clock>) -> bool {
        let Self { device, streams, seeded, .. } = self;
        let can_start = |next: &Queued| {
            device.finished.covers(&next.before)
                && (!device.is_held || awaited.is_some_and(|work| work.has(next.point)))
                && (device.host.is_idle() || !matches!(next.task.work, Work::Host(_)))
        };
        let ready =
            streams.values_mut().filter(|stream| stream.tasks.front().is_some_and(can_start));
        let Some(stream) = seeded.0.choice(Vec::from_iter(ready)) else { return false };
        let Queued { task, point, before } = stream.tasks.pop_front().unwrap();
        device.nanoseconds += match task.work {
            Work::Spin { nanoseconds } => nanoseconds,
            _ => 0,
        };
        match task.work {
            Work::Host(function) => {
                // The function may tell any thread that its turn has come.
                device.seen.join(&before);
                device.host.start(function, point.stream);
                return true;
            }
            Work::Stamp(stamp) => drop(stamp.set(device.nanoseconds)),
            Work::Trap => self.fault(),
            work => work.move_bytes(),
        }
        self.finish(point.stream);
        true
    }

    /// Ends the task that `stream` is running.
    pub(crate) fn finish(&mut self, stream: Id) {
        self.device.finished.tick(stream);
    }

    /// Drops all queued work, host functions included, and fails every later call.
    pub(crate) fn fault(&mut self) {
        self.device.has_faulted = true;
        self.streams.values_mut().for_each(|stream| stream.tasks.clear());
        PROGRESS.notify_all();
    }

    /// Has the device go on by itself if the program makes no more calls.
    pub(crate) fn wake_device(&self) {
        if !self.device.is_held {
            host::wake();
        }
    }
}
