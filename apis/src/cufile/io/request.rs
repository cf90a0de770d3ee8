//! A transfer that will happen later, and its end.

use std::ffi::c_void;
use std::ops::RangeBounds;
use std::{fmt, io};

use super::buffer::Extent;
use super::file::plausible;
use super::{Buffer, BufferMut, CUfileOpcode_t, File, IoSize};
use crate::{Result, Status};

/// One read or write, for a [stream](Self::queue) or a [`Batch`](super::Batch). It owns its buffer
/// until it is done, so nothing can touch or free memory that is in flight.
pub struct Request<B> {
    pub(super) file: File,
    pub(super) buffer: B,
    pub(super) opcode: CUfileOpcode_t,
    pub(super) extent: Extent,
    /// Gives the buffer's address, with the right to write if this is a read.
    pub(super) base: fn(&mut B) -> *mut c_void,
}

/// A [`Request`] that has ended.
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
        let extent = Extent::new(&buffer, range, offset)?;
        Ok(Self {
            file: file.clone(),
            buffer,
            opcode: CUfileOpcode_t::CUFILE_READ,
            extent,
            base: B::base_mut,
        })
    }

    /// A write of `range` of the buffer's bytes to the file at `offset`.
    pub fn write(
        file: &File,
        buffer: B,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<Self> {
        let (extent, base) =
            (Extent::new(&buffer, range, offset)?, |buffer: &mut B| buffer.base().cast_mut());
        Ok(Self { file: file.clone(), buffer, opcode: CUfileOpcode_t::CUFILE_WRITE, extent, base })
    }
}

impl<B> Request<B> {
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
