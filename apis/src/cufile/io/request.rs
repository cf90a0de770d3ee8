//! A transfer that will happen later, and its end.

use std::ffi::c_void;
use std::ops::RangeBounds;
use std::{fmt, io};

use super::aliases::Claim;
use super::buffer::Extent;
use super::file::plausible;
use super::{Buffer, BufferMut, CUfileOpcode_t, File, IoSize};
use crate::driver::Refused;
use crate::{Result, Status};

/// One read or write, for a [stream](Self::queue) or a [`Batch`](super::Batch). It owns its buffer
/// until it is done, so nothing can touch or free memory that is in flight.
///
/// ```no_run
/// # use cuda_api::cufile::{Batch,Driver,File,Registered,Request};
/// # use cuda_api::driver::{DeviceBuffer,Stream};
/// # fn run(stream: &Stream, file: &File, buffer: DeviceBuffer<u8>) -> cuda_api::Result<()> {
/// let transfer = Request::read(file, buffer, .., 0)?.queue(stream)?;
/// # Ok(())
/// # }
/// ```
pub struct Request<B> {
    pub(super) file: File,
    /// Made before cuFile is given it.
    pub(super) claim: Claim,
    pub(super) buffer: B,
    pub(super) opcode: CUfileOpcode_t,
    pub(super) extent: Extent,
    /// Gives the buffer's address, with the right to write if this is a read.
    pub(super) base: fn(&mut B) -> *mut c_void,
}

/// A [`Request`] that has ended.
///
/// ```no_run
/// # use cuda_api::{cufile::Completed, driver::DeviceBuffer};
/// # fn run(completed: Completed<DeviceBuffer<u8>>) -> cuda_api::Result<()> {
/// // The buffer comes back even if the transfer failed.
/// let Completed { buffer, result, .. } = completed;
/// println!("{} of {} bytes", result?, buffer.len());
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[non_exhaustive]
#[must_use = "the transfer may have failed"]
pub struct Completed<B> {
    /// The request's buffer.
    pub buffer: B,
    /// The bytes moved, which may be fewer than asked, or why the transfer failed.
    pub result: Result<usize>,
}

impl<B: Buffer + 'static> Request<B> {
    /// A read from the file at `offset` into `range` of the buffer's bytes.
    pub fn read(file: &File, buffer: B, range: impl RangeBounds<usize>, offset: u64) -> Result<Self>
    where
        B: BufferMut,
    {
        Ok(Self::try_read(file, buffer, range, offset)?)
    }

    /// Like [`read`](Self::read), but an error gives the buffer back.
    pub fn try_read(
        file: &File,
        buffer: B,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<Self, Refused<B>>
    where
        B: BufferMut,
    {
        Self::new(file, buffer, CUfileOpcode_t::CUFILE_READ, B::base_mut, range, offset)
    }

    /// A write of `range` of the buffer's bytes to the file at `offset`.
    pub fn write(
        file: &File,
        buffer: B,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<Self> {
        Ok(Self::try_write(file, buffer, range, offset)?)
    }

    /// Like [`write`](Self::write), but an error gives the buffer back.
    pub fn try_write(
        file: &File,
        buffer: B,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<Self, Refused<B>> {
        let base = |buffer: &mut B| buffer.base().cast_mut();
        Self::new(file, buffer, CUfileOpcode_t::CUFILE_WRITE, base, range, offset)
    }

    fn new(
        file: &File,
        buffer: B,
        opcode: CUfileOpcode_t,
        base: fn(&mut B) -> *mut c_void,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<Self, Refused<B>> {
        match Extent::new(&buffer, range, offset) {
            Ok(extent) => Ok(Self {
                file: file.clone(),
                claim: Claim::default(),
                buffer,
                opcode,
                extent,
                base,
            }),
            Err(error) => Err(Refused::new(error, buffer)),
        }
    }
}

impl<B> Request<B> {
    /// Gives up a request that has not been started, and returns its buffer.
    pub fn into_buffer(self) -> B {
        self.buffer
    }

    pub(super) fn is_a_read(&self) -> bool {
        self.opcode == CUfileOpcode_t::CUFILE_READ
    }

    /// cuFile must not see such a request: a batch would never end, and a stream refuses it.
    pub(super) fn is_empty(&self) -> bool {
        self.extent.size == 0
    }

    /// Ends the request with the `ssize_t` that cuFile left for it.
    pub(super) fn complete(self, status: isize) -> Completed<B> {
        let result = match status {
            // The reason went to the `errno` of one of cuFile's threads.
            -1 => Err(io::Error::other(
                "the transfer failed in the file system; cufile.log may say why",
            )
            .into()),
            _ => IoSize(status).into_result().and_then(|count| plausible(count, self.extent.size)),
        };
        Completed { buffer: self.buffer, result }
    }
}

impl<B> fmt::Debug for Request<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("opcode", &self.opcode)
            .field("extent", &self.extent)
            .finish_non_exhaustive()
    }
}
