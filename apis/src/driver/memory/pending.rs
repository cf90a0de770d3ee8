//! Memory that the device is still using.

use std::fmt;
use std::mem::ManuallyDrop;

use bytemuck::Pod;

use super::{PinnedBuffer, Refused};
use crate::driver::awaiting::Work;
use crate::driver::ownership::{drop_later, insist, thread};
use crate::driver::{Completion, Event, Stream};
use crate::{Error, Result};

const NOT_IN_A_GRAPH: &str = "a transfer gives its buffer back once, so a graph cannot hold it";

/// Holds a value while queued work uses it.
///
/// It owns the value, where a borrow could be ended early by `mem::forget`. Dropping it waits. Inside
/// a capture or a host function it cannot, and the value is dropped later. If a wait fails for any
/// other reason, the device may still be at work, so the value is leaked.
///
/// Awaiting it gives what [`wait`](Self::wait) does. One that was made in a
/// [recording](crate::driver::RecordedGraph) holds nothing, and only names the graph's buffer.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream, results: &DeviceBuffer<f32>) -> cuda_api::Result<()> {
/// let pinned = stream.context().alloc_pinned(results.len())?;
/// let pending = stream.try_download(results, pinned)?;
/// // The host is free to do other things here.
/// println!("{:?}", &pending.wait()?[..]);
/// # Ok(())
/// # }
/// ```
#[must_use = "dropping this waits for the work"]
pub struct Pending<T> {
    flight: Option<Flight<T>>,
    /// The number by which a graph knows the value, if that has it.
    recorded: Option<u64>,
    /// [`Flight::put_off`], which `Drop` cannot name since it needs `T: 'static`.
    put_off: fn(Flight<T>),
}

struct Flight<T> {
    value: ManuallyDrop<T>,
    done: Event,
    memory: Memory<T>,
}

/// What is known about the memory in flight.
enum Memory<T> {
    /// Pinned memory of the stream's context.
    Local {
        /// Makes its release wait for the work.
        escape: fn(&T),
        /// Leaves it to the context until the event is done.
        drop_after: fn(T, Event),
    },
    /// Pinned memory of another context.
    Foreign,
    /// Any value, which need not be `Send`.
    #[cfg(all(feature = "cufile", unix))]
    Unknown,
}

impl<T: Pod> Pending<PinnedBuffer<T>> {
    /// Has `work` queue a copy from or to `buffer`, as [`start`](Self::start) does.
    pub(in crate::driver) fn copy(
        stream: &Stream,
        buffer: PinnedBuffer<T>,
        work: impl FnOnce(&mut PinnedBuffer<T>) -> Result<()>,
    ) -> Result<Self, Refused<PinnedBuffer<T>>> {
        let memory = match buffer.context() == stream.context() {
            true => Memory::Local {
                escape: |buffer: &PinnedBuffer<T>| _ = buffer.as_raw(),
                drop_after: |buffer, done| PinnedBuffer::drop_after(vec![buffer], done),
            },
            false => Memory::Foreign,
        };
        Self::start(stream, buffer, memory, work)
    }

    pub(in crate::driver) fn recorded(number: u64) -> Self {
        Self { flight: None, recorded: Some(number), put_off: Flight::put_off }
    }

    pub(in crate::driver) fn recorded_as(&self) -> Option<u64> {
        self.recorded
    }
}

impl<T: 'static> Pending<T> {
    /// [`start`](Self::start), for any value.
    #[cfg(all(feature = "cufile", unix))]
    pub(crate) fn queue(
        stream: &Stream,
        value: T,
        work: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Self, Refused<T>> {
        Self::start(stream, value, Memory::Unknown, work)
    }

    /// Like [`queue`](Self::queue), but `work` queues on the stream that `choose` gives, in the order that it
    /// would have on `stream`. Any wait for a capture of `stream` comes before the choice.
    #[cfg(all(feature = "cufile", unix))]
    pub(crate) fn queue_beside<S: AsRef<Stream>>(
        stream: &Stream,
        mut value: T,
        choose: impl FnOnce(&mut T) -> Result<S>,
        work: impl FnOnce(&mut T, &Stream) -> Result<()>,
    ) -> Result<Self, Refused<T>> {
        let fork = |announced| {
            let (side, earlier) = (choose(&mut value)?, Event::untimed(stream.context())?);
            stream.record_unguarded(&earlier)?;
            side.as_ref().wait_for_unguarded(&earlier).map(|()| (announced, side))
        };
        let (announced, side) = match stream.enter_uncaptured(NOT_IN_A_GRAPH).and_then(fork) {
            Ok(forked) => forked,
            Err(error) => return Err(Refused::new(error, value)),
        };
        let pending: Self = Self::queue(side.as_ref(), value, |it| work(it, side.as_ref()))?;
        let joined: Result<()> = pending.event().and_then(|done| stream.wait_for_unguarded(done));
        drop((side, announced));
        let Err(error) = joined else { return Ok(pending) };
        let _relaxed = crate::driver::ownership::Relaxed::in_a_capture();
        Err(match pending.wait() {
            Ok(value) => Refused::new(error, value),
            Err(_) => Refused::without_value(error),
        })
    }

    /// Has `work` queue something on `stream` that uses memory which `value` owns and which does
    /// not move with it. No capture can begin there meanwhile, so `work` must bypass the guard.
    fn start(
        stream: &Stream,
        value: T,
        memory: Memory<T>,
        work: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Self, Refused<T>> {
        let prepare = |announced| Ok((announced, Event::untimed(stream.context())?));
        let (announced, done) = match stream.enter_uncaptured(NOT_IN_A_GRAPH).and_then(prepare) {
            Ok(prepared) => prepared,
            Err(error) => return Err(Refused::new(error, value)),
        };
        // From here on the device may be at work, so a panic must not drop the value either.
        let mut value = ManuallyDrop::new(value);
        if let Err(error) = work(&mut value).and_then(|()| stream.record_unguarded(&done)) {
            // Part of the work may have been queued.
            let wait = || stream.synchronize_unguarded();
            let waited: Result<()> = if thread::is_free() { wait() } else { insist(wait) };
            drop(announced);
            return Err(match waited {
                Ok(()) => Refused::new(error, ManuallyDrop::into_inner(value)),
                Err(_) => Refused::without_value(error),
            });
        }
        Ok(Flight { value, done, memory }.into_pending())
    }
}

impl<T: 'static> Flight<T> {
    fn into_pending(self) -> Pending<T> {
        Pending { flight: Some(self), recorded: None, put_off: Self::put_off }
    }

    /// Has the value dropped by a call that can wait for the work.
    fn put_off(self) {
        if let Memory::Local { escape, .. } = self.memory {
            escape(&self.value);
            return drop(ManuallyDrop::into_inner(self.value));
        }
        let (context, is_send) =
            (self.done.context().clone(), matches!(self.memory, Memory::Foreign));
        // SAFETY: `start` refuses a callback, and a pinned buffer is `Send`.
        unsafe { drop_later(Some(&context), self.into_pending(), is_send) };
    }
}

impl<T> Pending<T> {
    /// Whether the work has finished. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.event()?.is_done()
    }

    /// A future for the work's end, which leaves the value here. So cancelling it loses nothing.
    pub fn done(&self) -> Completion<&Event> {
        Completion::new(self.event())
    }

    /// Waits for the work, and gives the value back.
    pub fn wait(self) -> Result<T> {
        let waited = self.event().and_then(Event::synchronize);
        self.finish(waited)
    }
}

impl<T> Work for Pending<T> {
    type Output = T;

    fn event(&self) -> Result<&Event> {
        self.flight.as_ref().map(|flight| &flight.done).ok_or_else(recorded)
    }

    fn finish(mut self, ended: Result<()>) -> Result<T> {
        let flight = self.flight.take().ok_or_else(recorded)?;
        match ended {
            Ok(()) => Ok(ManuallyDrop::into_inner(flight.value)),
            Err(error) if thread::is_free() => Err(error),
            Err(error) => {
                (self.put_off)(flight);
                Err(error)
            }
        }
    }

    fn cancel(mut self) {
        let is_local = |flight: &mut Flight<T>| matches!(flight.memory, Memory::Local { .. });
        if let Some(Flight { value, done, memory: Memory::Local { drop_after, .. } }) =
            self.flight.take_if(is_local)
        {
            drop_after(ManuallyDrop::into_inner(value), done);
        }
    }
}

#[cold]
fn recorded() -> Error {
    Error::invalid_argument(
        "the transfer is part of a graph: `RecordedGraph::pinned_mut` gives its buffer after a replay",
    )
}

impl<T> IntoFuture for Pending<T> {
    type Output = Result<T>;
    type IntoFuture = Completion<Self>;

    fn into_future(self) -> Completion<Self> {
        Completion::new(Ok(self))
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        match self.flight.take() {
            Some(flight) if !thread::is_free() => (self.put_off)(flight),
            Some(Flight { value, done, .. }) if done.synchronize().is_ok() => {
                drop(ManuallyDrop::into_inner(value));
            }
            _ => {}
        }
    }
}

/// The value is not shown: the device may be writing it.
impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
