//! Many transfers in one submission.

use std::ffi::c_uint;
use std::{fmt, io, mem, ptr};

use super::buffer::{in_order, prepare_for, within};
use super::session::prepare;
use super::{
    Buffer, CUfileBatchHandle_t, CUfileBatchMode_t, CUfileIOEvents_t, CUfileIOParams_t,
    CUfileIOParams_t_u, CUfileIOParams_t_u_batch, CUfileStatus_t as State, Completed, Request,
    access, cuFileBatchIOCancel, cuFileBatchIODestroy, cuFileBatchIOGetStatus, cuFileBatchIOSetUp,
    cuFileBatchIOSubmit, timespec,
};
use crate::__private::written;
use crate::driver::ownership::{drop_later, thread};
use crate::driver::{Context, Refused};
use crate::libraries::CUFILE;
use crate::stack::is_replaced;
use crate::{Error, Function, Result};

/// [`Request`]s that run side by side, in any order, and outside any stream.
///
/// Dropping it waits for them. If a wait fails, cuFile may still be at work, so the buffers are leaked.
///
/// ```no_run
/// # use cuda_api::cufile::{Batch,Driver,File,Registered,Request};
/// # use cuda_api::driver::{DeviceBuffer,Stream};
/// # fn run(file: &File, first: DeviceBuffer<u8>, second: DeviceBuffer<u8>) -> cuda_api::Result<()> {
/// let requests = vec![Request::read(file, first, .., 0)?, Request::read(file, second, .., 1 << 20)?];
/// for completed in Batch::submit(requests)?.wait()? {
///     println!("{} bytes", completed.result?);
/// }
/// # Ok(())
/// # }
/// ```
#[must_use = "dropping this waits for the transfers, and ignores their results"]
pub struct Batch<B> {
    raw: CUfileBatchHandle_t,
    context: Option<Context>,
    requests: Vec<Request<B>>,
    progress: Vec<Progress>,
    /// Kept, because cuFile does not say that it copies them.
    parameters: Vec<CUfileIOParams_t>,
    /// [`Self::put_off`], which `Drop` cannot name since it needs `B: 'static`.
    put_off: fn(&mut Self),
}

/// What cuFile has said of a request.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Running,
    /// It timed out, or has an unknown state. No more may be said, yet its buffer may be in use.
    Abandoned(State),
    /// It has ended with this `ssize_t`.
    Ended(isize),
}

impl Progress {
    fn at_first<B>(request: &Request<B>) -> Self {
        if request.is_empty() { Self::Ended(0) } else { Self::Running }
    }

    fn of(event: &CUfileIOEvents_t) -> Self {
        match (event.status, event.ret as isize) {
            // No state is 0: that is an event which cuFile counted, but did not write.
            (State(0) | State::CUFILE_WAITING | State::CUFILE_PENDING, _) => Self::Running,
            (State::CUFILE_COMPLETE, status) => Self::Ended(status),
            (State::CUFILE_FAILED | State::CUFILE_INVALID | State::CUFILE_CANCELED, status) => {
                Self::Ended(status.min(-1))
            }
            (state, _) => Self::Abandoned(state),
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self, Self::Ended(_))
    }

    /// The `ssize_t` of the request at `index`, or why it has none.
    fn status(self, index: usize) -> Result<isize> {
        let (kind, problem) = match self {
            Self::Ended(status) => return Ok(status),
            Self::Abandoned(State::CUFILE_TIMEOUT) => (io::ErrorKind::TimedOut, "timed out".into()),
            Self::Abandoned(state) => (io::ErrorKind::Other, format!("is in the state {state:?}")),
            Self::Running => (io::ErrorKind::Other, "has not ended".into()),
        };
        Err(io::Error::new(kind, format!("request {index} of the batch {problem}")).into())
    }
}

// SAFETY: a batch is not tied to the thread that submitted it.
unsafe impl<B: Send> Send for Batch<B> {}

impl<B: Buffer + 'static> Batch<B> {
    /// Starts `requests`, of which there can be [`max_batch_len`](super::Properties::max_batch_len).
    /// It first waits for the default stream, as a [`File`](super::File)'s own transfers do.
    ///
    /// # Errors
    /// If cuFile fails to start them, some may be running, so their buffers and files are leaked.
    pub fn submit(requests: Vec<Request<B>>) -> Result<Self> {
        Ok(Self::try_submit(requests)?)
    }

    /// Like [`submit`](Self::submit), but an error gives the requests back if it comes before their start.
    pub fn try_submit(mut requests: Vec<Request<B>>) -> Result<Self, Refused<Vec<Request<B>>>> {
        let (raw, context) = match Self::set_up(&mut requests) {
            Ok(parts) => parts,
            Err(error) => return Err(Refused::new(error, requests)),
        };
        let parameters = requests
            .iter_mut()
            .enumerate()
            .filter(|(_, request)| !request.is_empty())
            .map(|(index, request)| parameters(request, index))
            .collect();
        let mut batch = Self {
            raw,
            context,
            progress: requests.iter().map(Progress::at_first).collect(),
            requests,
            parameters,
            put_off: Self::put_off,
        };
        if raw.is_null() {
            return Ok(batch);
        }
        let count = batch.parameters.len() as c_uint;
        // SAFETY: each extent is within its buffer, and `batch` keeps files and buffers alive and
        // untouched until they have ended.
        let submitted = within(batch.context.as_ref(), || unsafe {
            cuFileBatchIOSubmit(batch.raw, count, batch.parameters.as_mut_ptr(), 0)
        });
        // Some of the requests may have started, and there is no telling which.
        submitted.inspect_err(|_| batch.leak()).map_err(Refused::without_value).map(|()| batch)
    }

    /// Waits for what must come first, and gives the handle, which is null for no bytes, and the context.
    fn set_up(requests: &mut [Request<B>]) -> Result<(CUfileBatchHandle_t, Option<Context>)> {
        prepare()?;
        let count = c_uint::try_from(requests.iter().filter(|request| !request.is_empty()).count())
            .map_err(|_| Error::invalid_argument("too many requests for one batch"))?;
        for request in &mut *requests {
            access::check_for_a_batch(request)?;
            request.claim = prepare_for(&request.buffer)?;
        }
        let mut contexts =
            Vec::from_iter(requests.iter().filter_map(|request| request.buffer.context()));
        contexts.dedup();
        contexts.iter().try_for_each(|context| in_order(Some(context), || Ok(())))?;
        let (mut raw, context) = (ptr::null_mut(), contexts.first().copied());
        if count > 0 {
            // SAFETY: each request's file keeps the driver open.
            within(context, || unsafe { cuFileBatchIOSetUp(&raw mut raw, count) })?;
            // Null would pass for a batch that has ended.
            written(cuFileBatchIOSetUp::symbol(), raw)?;
        }
        Ok((raw, context.cloned()))
    }

    /// Leaves the waiting to a call that can wait.
    fn put_off(&mut self) {
        let context = self.context.clone();
        let batch = Self {
            raw: mem::take(&mut self.raw),
            context: self.context.take(),
            requests: mem::take(&mut self.requests),
            progress: mem::take(&mut self.progress),
            parameters: mem::take(&mut self.parameters),
            put_off: self.put_off,
        };
        // SAFETY: a batch cannot be submitted in a callback.
        unsafe { drop_later(context.as_ref(), batch, false) };
    }
}

/// Whether there is nothing to cancel with: a stand-in for cuFile has reported the timeout.
fn is_made_up() -> bool {
    if is_replaced(&CUFILE, "cuFileBatchIOSetUp") {
        return !is_replaced(&CUFILE, "cuFileBatchIOCancel");
    }
    !cuFileBatchIOCancel::is_available()
}

fn parameters<B>(request: &mut Request<B>, index: usize) -> CUfileIOParams_t {
    let batch = CUfileIOParams_t_u_batch {
        devPtr_base: (request.base)(&mut request.buffer),
        file_offset: request.extent.file_offset,
        devPtr_offset: request.extent.buffer_offset,
        size: request.extent.size,
    };
    CUfileIOParams_t {
        mode: CUfileBatchMode_t::CUFILE_BATCH,
        u: CUfileIOParams_t_u { batch },
        fh: request.file.as_raw(),
        opcode: request.opcode,
        cookie: ptr::without_provenance_mut(index),
    }
}

impl<B> Batch<B> {
    /// The handle, for the C API. It is null for a batch that moves no bytes.
    pub fn as_raw(&self) -> CUfileBatchHandle_t {
        self.raw
    }

    /// Waits for every request, and returns them in the order in which they were given.
    ///
    /// A request that times out is cancelled, and has the error in its [`Completed`]. If cuFile
    /// cannot cancel it, the whole wait fails with that error.
    pub fn wait(mut self) -> Result<Vec<Completed<B>>> {
        // A refusal here leaves the batch whole for `drop`.
        thread::may_call()?;
        self.finish()?;
        let requests = self.requests.drain(..).zip(&self.progress).enumerate();
        let completed = requests.map(|(index, (request, progress))| match progress.status(index) {
            Ok(status) => request.complete(status),
            Err(error) => Completed { buffer: request.buffer, result: Err(error) },
        });
        Ok(completed.collect())
    }

    fn finish(&mut self) -> Result<()> {
        if self.raw.is_null() {
            return Ok(());
        }
        while self.progress.contains(&Progress::Running) {
            self.collect().inspect_err(|_| self.leak())?;
        }
        self.cancel_abandoned().inspect_err(|_| self.leak())?;
        let raw: CUfileBatchHandle_t = mem::take(&mut self.raw);
        // SAFETY: every request has ended or is cancelled, and the handle is not used again.
        within(self.context.as_ref(), || unsafe { cuFileBatchIODestroy(raw) }).ok();
        Ok(())
    }

    /// Takes back the buffers of abandoned requests. We trust a success to mean that none is in flight.
    fn cancel_abandoned(&self) -> Result<()> {
        let mut statuses = self.progress.iter().enumerate().map(|(index, it)| it.status(index));
        let Some(abandoned) = statuses.find_map(Result::err) else {
            return Ok(());
        };
        if is_made_up() {
            return Ok(());
        }
        // SAFETY: the handle is live.
        within(self.context.as_ref(), || unsafe { cuFileBatchIOCancel(self.raw) })
            .map_err(|error| abandoned.with_log(&error.to_string()))
    }

    /// Waits a while for the running requests, and notes what cuFile says.
    fn collect(&mut self) -> Result<()> {
        let running = self.progress.iter().filter(|it| **it == Progress::Running).count();
        // An abandoned request may be reported again, and must not crowd out the others.
        let mut count = self.progress.iter().filter(|it| !it.has_ended()).count() as c_uint;
        let mut events = vec![CUfileIOEvents_t::default(); self.requests.len()];
        let mut timeout = timespec { tv_sec: 1, tv_nsec: 0 };
        // SAFETY: the handle is live, and there is room for an event from every request.
        within(self.context.as_ref(), || unsafe {
            cuFileBatchIOGetStatus(
                self.raw,
                running as c_uint,
                &raw mut count,
                events.as_mut_ptr(),
                &raw mut timeout,
            )
        })?;
        for event in events.iter().take(count as usize) {
            let progress = Progress::of(event);
            if progress == Progress::Running {
                continue;
            }
            let unknown = || {
                io::Error::new(
                    io::ErrorKind::InvalidData,
                    "cuFile reports a request that is not in the batch",
                )
            };
            *self.progress.get_mut(event.cookie.addr()).ok_or_else(unknown)? = progress;
        }
        Ok(())
    }

    fn leak(&mut self) {
        self.raw = ptr::null_mut();
        mem::forget((mem::take(&mut self.requests), mem::take(&mut self.parameters)));
    }
}

impl<B> Drop for Batch<B> {
    fn drop(&mut self) {
        // With host memory only, waiting does not disturb a capture.
        let may_wait = thread::is_free() || (self.context.is_none() && thread::may_call().is_ok());
        if may_wait { drop(self.finish()) } else { (self.put_off)(self) }
    }
}

impl<B> fmt::Debug for Batch<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("requests", &self.requests).finish_non_exhaustive()
    }
}
