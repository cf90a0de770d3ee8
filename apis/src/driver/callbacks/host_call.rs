//! Closures that take their turn on a stream.

use std::ffi::c_void;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use super::tickets::{Ticket, Tickets};
use crate::driver::awaiting::Work;
use crate::driver::ownership::lock;
use crate::driver::ownership::thread::{self, Callback};
use crate::driver::{Completion, Event, Stream, cuLaunchHostFunc};
use crate::{Error, Result, cuda_callback};

static QUEUED: Tickets<dyn Job> = Tickets::new();

/// A closure that is queued on a stream, and in time its result. Awaiting it gives what
/// [`wait`](Self::wait) does.
///
/// Dropping it does not wait, as with a thread's handle: the closure still runs in its turn. A
/// result that is already there is dropped with it.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream) -> cuda_api::Result<()> {
/// let reached = stream.call_host(|| Ok(std::time::Instant::now()))?;
/// println!("the stream got there {:?} ago", reached.wait()?.elapsed());
/// # Ok(())
/// # }
/// ```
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
    /// `work` cannot call CUDA: the methods of these types refuse it. It may drop buffers, streams
    /// and the like, which a later call then releases.
    ///
    /// If `work` waits for a lock, no thread may hold that lock while it waits for the device, as
    /// dropping a buffer or a module does.
    ///
    /// It runs at most once. After a fault the driver skips it: `wait` then returns the fault, and
    /// drops `work` on the waiting thread. Dropping the `HostCall` after the fault drops `work` too;
    /// if that was dropped before the fault, or in a capture or a callback, `work` is leaked.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) while the stream is being captured,
    /// since a graph would run `work` again.
    pub fn call_host<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<HostCall<T>> {
        let announced = self.enter_uncaptured("a closure runs once, so a graph cannot hold it")?;
        let done = Event::untimed(self.context())?;
        let (sender, outcome) = mpsc::sync_channel(1);
        let (work, _outstanding) =
            (Mutex::new(Some(work)), self.context().releases().host_function_token());
        let ticket = QUEUED.issue(Arc::new(Queued { work, sender, _outstanding }));
        // SAFETY: the stream is live, and the function takes any number at any time.
        let launch =
            |stream| unsafe { cuLaunchHostFunc(stream, Some(enter), ticket.as_user_data()) };
        let queued = self.in_context(launch).and_then(|()| self.record_unguarded(&done));
        drop(announced);
        queued.inspect_err(|_| drop(QUEUED.withdraw(ticket)))?;
        Ok(HostCall { ticket, outcome, done })
    }
}

impl<T> HostCall<T> {
    /// Whether the closure has finished. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.done.is_done()
    }

    /// A future for the closure's end, which leaves the result here.
    pub fn done(&self) -> Completion<&Event> {
        self.done.done()
    }

    /// Waits for the closure, and returns what it did.
    ///
    /// # Errors
    /// The closure's own error, its [panic](crate::ErrorKind::Panic), or else the stream's error,
    /// after which the closure is never started.
    pub fn wait(self) -> Result<T> {
        let waited = self.done.synchronize();
        self.finish(waited)
    }
}

impl<T> Work for HostCall<T> {
    type Output = T;

    fn event(&self) -> Result<&Event> {
        Ok(&self.done)
    }

    fn finish(self, ended: Result<()>) -> Result<T> {
        QUEUED.withdraw(self.ticket);
        self.outcome.try_recv().unwrap_or_else(|_| {
            ended?;
            Err(io::Error::other("the driver skipped the host function").into())
        })
    }
}

impl<T> IntoFuture for HostCall<T> {
    type Output = Result<T>;
    type IntoFuture = Completion<Self>;

    fn into_future(self) -> Completion<Self> {
        Completion::new(Ok(self))
    }
}

impl<T> Drop for HostCall<T> {
    fn drop(&mut self) {
        let is_queued = QUEUED.get(self.ticket).is_some();
        // Asking would end a capture.
        if is_queued
            && thread::is_free()
            && self.done.is_done().is_err_and(|error| error.is_sticky())
        {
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
    _outstanding: Arc<()>,
}

impl<F: FnOnce() -> Result<T> + Send, T: Send> Job for Queued<F, T> {
    fn run(&self) -> Result<()> {
        let work = lock(&self.work).take();
        if let Some(work) = work {
            self.sender.try_send(Ok(work()?)).ok();
        }
        Ok(())
    }

    fn fail(&self, error: Error) {
        self.sender.try_send(Err(error)).ok();
    }
}

/// Marks the thread from outside, since a panic's payload can own a buffer too.
extern "C" fn enter(data: *mut c_void) {
    Callback::HostFunction.run(|| host_function(data));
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
