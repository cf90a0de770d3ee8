//! Memory that the device is still using.

use std::fmt;
use std::mem::ManuallyDrop;

use bytemuck::Pod;

use super::{PinnedBuffer, Refused};
use crate::Result;
use crate::driver::ownership::{drop_later, thread};
use crate::driver::{CUevent_flags, Event, Stream};

/// Holds a value while queued work uses it.
///
/// It owns the value, where a borrow could be ended early by `mem::forget`. Dropping it waits. Inside
/// a capture or a host function it cannot, and the value is dropped later. If a wait fails for any
/// other reason, the device may still be at work, so the value is leaked.
#[must_use = "dropping this waits for the work"]
pub struct Pending<T> {
    /// It is taken once: by `wait`, or else by `drop`.
    flight: ManuallyDrop<Flight<T>>,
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
    /// Pinned memory of the stream's context, whose release waits for the work once this is called.
    Local(fn(&T)),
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
            true => Memory::Local(|buffer: &PinnedBuffer<T>| _ = buffer.as_raw()),
            false => Memory::Foreign,
        };
        Self::start(stream, buffer, memory, work)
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

    /// Has `work` queue something on `stream` that uses memory which `value` owns and which does
    /// not move with it. No capture can begin there meanwhile, so `work` must bypass the guard.
    fn start(
        stream: &Stream,
        value: T,
        memory: Memory<T>,
        work: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Self, Refused<T>> {
        let reason = "a transfer gives its buffer back once, so a graph cannot hold it";
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING;
        let prepare = |announced| Ok((announced, Event::with_flags(stream.context(), flags)?));
        let (announced, done) = match stream.enter_uncaptured(reason).and_then(prepare) {
            Ok(prepared) => prepared,
            Err(error) => return Err(Refused::new(error, value)),
        };
        // From here on the device may be at work, so a panic must not drop the value either.
        let mut value = ManuallyDrop::new(value);
        if let Err(error) = work(&mut value).and_then(|()| stream.record_unguarded(&done)) {
            // Part of the work may have been queued.
            let waited = stream.synchronize_unguarded();
            drop(announced);
            if waited.is_ok() {
                return Err(Refused::new(error, ManuallyDrop::into_inner(value)));
            }
            if let (Memory::Local(escape), false) = (memory, thread::is_free()) {
                escape(&value);
                drop(ManuallyDrop::into_inner(value));
            }
            return Err(Refused::without_value(error));
        }
        Ok(Self {
            flight: ManuallyDrop::new(Flight { value, done, memory }),
            put_off: Flight::put_off,
        })
    }
}

impl<T: 'static> Flight<T> {
    /// Has the value dropped by a call that can wait for the work.
    fn put_off(self) {
        if let Memory::Local(escape) = self.memory {
            escape(&self.value);
            return drop(ManuallyDrop::into_inner(self.value));
        }
        let (context, is_send) =
            (self.done.context().clone(), matches!(self.memory, Memory::Foreign));
        let pending = Pending { flight: ManuallyDrop::new(self), put_off: Self::put_off };
        // SAFETY: `start` refuses a callback, and a pinned buffer is `Send`.
        unsafe { drop_later(Some(&context), pending, is_send) };
    }
}

impl<T> Flight<T> {
    fn land(self) -> Result<T> {
        self.done.synchronize().map(|()| ManuallyDrop::into_inner(self.value))
    }
}

impl<T> Pending<T> {
    /// Whether the work has finished. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.flight.done.is_done()
    }

    /// Waits for the work, and gives the value back.
    pub fn wait(self) -> Result<T> {
        let mut this = ManuallyDrop::new(self);
        // SAFETY: `this` is never dropped.
        let flight = unsafe { ManuallyDrop::take(&mut this.flight) };
        match flight.done.synchronize() {
            Ok(()) => Ok(ManuallyDrop::into_inner(flight.value)),
            Err(error) if thread::is_free() => Err(error),
            Err(error) => {
                (this.put_off)(flight);
                Err(error)
            }
        }
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        // SAFETY: `self` is not used again.
        let flight = unsafe { ManuallyDrop::take(&mut self.flight) };
        if thread::is_free() { drop(flight.land()) } else { (self.put_off)(flight) }
    }
}

/// The value is not shown: the device may be writing it.
impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
