//! Closures that take their turn on a stream.

use std::ffi::c_void;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use super::tickets::{Ticket, Tickets};
use super::{CUevent_flags, Event, Stream, cuLaunchHostFunc};
use crate::{Error, Result, cuda_callback};

static QUEUED: Tickets<dyn Job> = Tickets::new();

/// A closure that is queued on a stream, and in time its result.
///
/// Dropping it does not wait, as with a thread's handle: the closure still runs in its turn.
#[must_use = "the closure's error or panic is reported by `wait`"]
pub struct HostCall<T> {
    ticket: Ticket,
    outcome: Receiver<Result<T>>,
    done: Event,
}

impl Stream {
    /// Queues `work` to run on a thread of the driver's, after the work queued so far. Later work
    /// waits for it, and goes on even if it fails.
    ///
    /// `work` must not call CUDA, which includes dropping a buffer or a stream: the driver refuses
    /// the call or deadlocks. Return such things from it, and [`HostCall::wait`] hands them back.
    ///
    /// It runs at most once. After a fault the driver skips it: `wait` then returns the fault, and
    /// drops `work` on the waiting thread. Dropping the `HostCall` after the fault drops `work` too;
    /// if that was dropped before the fault, `work` is leaked.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) while the stream is being captured,
    /// since a graph would run `work` again.
    pub fn call_host<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<HostCall<T>> {
        self.refuse_capture("a closure runs once, so a graph cannot hold it")?;
        let done = Event::with_flags(self.context(), CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
        let (sender, outcome) = mpsc::sync_channel(1);
        let ticket = QUEUED.issue(Arc::new(Queued { work: Mutex::new(Some(work)), sender }));
        // SAFETY: the stream is live, and the function takes any number at any time.
        let queued = self.call(|stream| unsafe {
            cuLaunchHostFunc(stream, Some(host_function), ticket.as_user_data())
        });
        queued.and_then(|()| self.record(&done)).inspect_err(|_| drop(QUEUED.withdraw(ticket)))?;
        Ok(HostCall { ticket, outcome, done })
    }
}

impl<T> HostCall<T> {
    /// Whether the closure has finished. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.done.is_done()
    }

    /// Waits for the closure, and returns what it did.
    ///
    /// # Errors
    /// The closure's own error, its [panic](crate::ErrorKind::Panic), or else the stream's error,
    /// after which the closure is never started.
    pub fn wait(self) -> Result<T> {
        let waited = self.done.synchronize();
        QUEUED.withdraw(self.ticket);
        self.outcome.try_recv().unwrap_or_else(|_| {
            waited?;
            Err(io::Error::other("the driver skipped the host function").into())
        })
    }
}

impl<T> Drop for HostCall<T> {
    fn drop(&mut self) {
        let is_queued = QUEUED.get(self.ticket).is_some();
        if is_queued && self.done.is_done().is_err_and(|error| error.is_sticky()) {
            QUEUED.withdraw(self.ticket);
        }
    }
}

impl<T> fmt::Debug for HostCall<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostCall").finish_non_exhaustive()
    }
}

/// A [`Queued`] of any closure.
trait Job: Send + Sync {
    fn run(&self) -> Result<()>;
    fn fail(&self, error: Error);
}

/// Sending fails only if the `HostCall` is gone, and then nobody wants the result.
struct Queued<F, T> {
    work: Mutex<Option<F>>,
    sender: SyncSender<Result<T>>,
}

impl<F: FnOnce() -> Result<T> + Send, T: Send> Job for Queued<F, T> {
    fn run(&self) -> Result<()> {
        let work = self.work.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(work) = work {
            self.sender.try_send(Ok(work()?)).ok();
        }
        Ok(())
    }

    fn fail(&self, error: Error) {
        self.sender.try_send(Err(error)).ok();
    }
}

#[cuda_callback(on_error = |error| {
    if let Some(job) = QUEUED.withdraw(Ticket::from_user_data(data)) {
        job.fail(error);
    }
})]
#[inline]
fn host_function(data: *mut c_void) -> Result<()> {
    let ticket = Ticket::from_user_data(data);
    QUEUED.get(ticket).map_or(Ok(()), |job| job.run())?;
    QUEUED.withdraw(ticket);
    Ok(())
}
