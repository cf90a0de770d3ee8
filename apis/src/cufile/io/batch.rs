//! Many transfers in one submission.

use std::ffi::c_uint;
use std::{fmt, io, mem, ptr};

use super::buffer::{settle, within};
use super::{
    Buffer, CUfileBatchHandle_t, CUfileBatchMode_t, CUfileIOEvents_t, CUfileIOParams_t,
    CUfileIOParams_t_u, CUfileIOParams_t_u_batch, CUfileStatus_t as State, Completed, Request,
    cuFileBatchIODestroy, cuFileBatchIOGetStatus, ffi, timespec,
};
use crate::__private::written;
use crate::driver::Context;
use crate::{Error, Function, Result};

/// [`Request`]s that run side by side, in any order, and outside any stream.
///
/// Dropping it waits for them. If a wait fails, cuFile may still be at work, so the buffers are leaked.
#[must_use = "dropping this waits for the transfers, and ignores their results"]
pub struct Batch<B> {
    raw: CUfileBatchHandle_t,
    context: Option<Context>,
    requests: Vec<Request<B>>,
    /// Each request's `ssize_t`, once it has ended.
    statuses: Vec<Option<isize>>,
    /// Kept, because cuFile does not say that it copies them.
    parameters: Vec<CUfileIOParams_t>,
}

// SAFETY: a batch is not tied to the thread that submitted it.
unsafe impl<B: Send> Send for Batch<B> {}

impl<B: Buffer + 'static> Batch<B> {
    /// Starts `requests`, of which there can be [`max_batch_len`](super::Properties::max_batch_len).
    /// It first waits for the default stream, as a [`File`](super::File)'s own transfers do.
    pub fn submit(mut requests: Vec<Request<B>>) -> Result<Self> {
        let count = c_uint::try_from(requests.len())
            .map_err(|_| Error::invalid_argument("too many requests for one batch"))?;
        let mut contexts =
            Vec::from_iter(requests.iter().filter_map(|request| request.buffer.context()));
        contexts.dedup();
        contexts.iter().try_for_each(|context| settle(Some(context)))?;
        let context = contexts.first().copied().cloned();
        let parameters = requests
            .iter_mut()
            .enumerate()
            .map(|(index, request)| parameters(request, index))
            .collect();
        let mut batch = Self {
            raw: ptr::null_mut(),
            context,
            statuses: vec![None; requests.len()],
            requests,
            parameters,
        };
        if count == 0 {
            return Ok(batch);
        }
        // SAFETY: each request's file keeps the driver open.
        let raw = within(batch.context.as_ref(), || unsafe { ffi::cuFileBatchIOSetUp(count) })?;
        // Null would pass for a batch that has ended.
        batch.raw = written(ffi::cuFileBatchIOSetUp::symbol(), raw)?;
        // SAFETY: each extent is within its buffer, and `batch` keeps files and buffers alive and
        // untouched until they have ended.
        let submitted = within(batch.context.as_ref(), || unsafe {
            ffi::cuFileBatchIOSubmit(batch.raw, &mut batch.parameters, 0)
        });
        // Some of the requests may have started, and there is no telling which.
        submitted.inspect_err(|_| batch.leak()).map(|()| batch)
    }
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
    /// The handle, for the C API. It is null for an empty batch.
    pub fn as_raw(&self) -> CUfileBatchHandle_t {
        self.raw
    }

    /// Waits for every request, and returns them in the order in which they were given.
    pub fn wait(mut self) -> Result<Vec<Completed<B>>> {
        self.finish()?;
        let statuses = self.statuses.drain(..).flatten();
        Ok(self
            .requests
            .drain(..)
            .zip(statuses)
            .map(|(request, status)| request.complete(status))
            .collect())
    }

    fn finish(&mut self) -> Result<()> {
        while !self.raw.is_null() {
            match self.statuses.iter().filter(|status| status.is_none()).count() {
                0 => {
                    // SAFETY: every request has ended, and the handle is not used again.
                    unsafe { cuFileBatchIODestroy(mem::take(&mut self.raw)) }.ok();
                }
                running => self.collect(running).inspect_err(|_| self.leak())?,
            }
        }
        Ok(())
    }

    /// Waits a while for the `running` requests, and notes those that have ended.
    fn collect(&mut self, running: usize) -> Result<()> {
        let mut events = vec![CUfileIOEvents_t::default(); self.requests.len()];
        let (mut count, mut timeout) = (running as c_uint, timespec { tv_sec: 1, tv_nsec: 0 });
        // SAFETY: the handle is live, and there is room for an event from every request.
        within(self.context.as_ref(), || unsafe {
            cuFileBatchIOGetStatus(
                self.raw,
                count,
                &raw mut count,
                events.as_mut_ptr(),
                &raw mut timeout,
            )
        })?;
        for event in events.iter().take(count as usize) {
            let status = match (event.status, event.ret as isize) {
                (State::CUFILE_WAITING | State::CUFILE_PENDING | State::CUFILE_TIMEOUT, _) => {
                    continue;
                }
                (State::CUFILE_COMPLETE, status) | (_, status @ ..0) => status,
                _ => -1,
            };
            let unknown = || {
                io::Error::new(
                    io::ErrorKind::InvalidData,
                    "cuFile reports a request that is not in the batch",
                )
            };
            *self.statuses.get_mut(event.cookie.addr()).ok_or_else(unknown)? = Some(status);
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
        self.finish().ok();
    }
}

impl<B> fmt::Debug for Batch<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("requests", &self.requests).finish_non_exhaustive()
    }
}
