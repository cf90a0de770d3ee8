//! Copies of rectangles.

use super::ends::End;
use super::{CopySource, CopyTarget};
use crate::driver::memory::Access;
use crate::driver::recording::recorder;
use crate::driver::{CUDA_MEMCPY2D, CUmemorytype, Stream, cuMemcpy2DAsync_v2};
use crate::{Error, Result};

/// The shape of a [pitched copy](Stream::copy_rows), in elements.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream) -> cuda_api::Result<()> {
/// // The left two columns of a matrix that has three.
/// let mut left = stream.alloc::<i32>(4)?;
/// stream.copy_rows(&[1, 2, 3, 4, 5, 6], &mut left, Rows::new(2, 2).with_pitches(3, 2))?;
/// assert_eq!(left.to_vec()?, [1, 2, 4, 5]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    count: usize,
    len: usize,
    from_pitch: usize,
    to_pitch: usize,
}

impl Rows {
    /// `count` rows of `len` elements, with no gaps on either side.
    pub const fn new(count: usize, len: usize) -> Self {
        Self { count, len, from_pitch: len, to_pitch: len }
    }

    /// Sets the distance from the start of one row to the next, in the source and in the target.
    #[must_use]
    pub const fn with_pitches(self, from: usize, to: usize) -> Self {
        Self { from_pitch: from, to_pitch: to, ..self }
    }

    /// Refuses an end of `available` elements whose rows overlap or do not fit.
    fn check(self, end: &str, pitch: usize, available: usize) -> Result<()> {
        let Self { count, len, .. } = self;
        let needed = (count - 1).checked_mul(pitch).and_then(|start| start.checked_add(len));
        if pitch < len {
            return Err(Error::invalid_argument(format_args!(
                "rows of {len} elements overlap at the {end}'s pitch of {pitch}"
            )));
        }
        if needed.is_none_or(|needed| needed > available) {
            return Err(Error::invalid_argument(format_args!(
                "{count} rows of {len} elements at a pitch of {pitch} do not fit the {end}'s {available}"
            )));
        }
        Ok(())
    }

    /// The same shape in bytes. With one row the pitches mean nothing, and could be too large.
    fn in_bytes(self, element: usize) -> Self {
        let pitch = |pitch: usize| element * if self.count == 1 { self.len } else { pitch };
        Self {
            len: element * self.len,
            from_pitch: pitch(self.from_pitch),
            to_pitch: pitch(self.to_pitch),
            ..self
        }
    }
}

impl Stream {
    /// Copies a rectangle, which starts at the first element of `from` and of `to`. What lies between
    /// the rows of `to` stays as it is. With host memory, the copy has finished when this returns.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the rows overlap or do not fit, or if
    /// a buffer is in another context. Nothing is queued then.
    pub fn copy_rows<S: CopySource>(
        &self,
        from: S,
        mut to: impl CopyTarget<Element = S::Element>,
        rows: Rows,
    ) -> Result<()> {
        if rows.count == 0 || rows.len == 0 || size_of::<S::Element>() == 0 {
            return Ok(());
        }
        rows.check("source", rows.from_pitch, from.count())?;
        rows.check("target", rows.to_pitch, to.count())?;
        self.target()?.copy_rows_of_bytes(
            from.bytes(),
            to.bytes_mut(),
            rows.in_bytes(size_of::<S::Element>()),
        )
    }

    fn copy_rows_of_bytes(
        &self,
        from: End<'_, &[u8]>,
        to: End<'_, &mut [u8]>,
        rows: Rows,
    ) -> Result<()> {
        let (host, device) = (CUmemorytype::CU_MEMORYTYPE_HOST, CUmemorytype::CU_MEMORYTYPE_DEVICE);
        let mut copy = CUDA_MEMCPY2D {
            srcPitch: rows.from_pitch,
            dstPitch: rows.to_pitch,
            WidthInBytes: rows.len,
            Height: rows.count,
            ..CUDA_MEMCPY2D::default()
        };
        let mut uses = Vec::new();
        if matches!(to, End::Host(_)) {
            recorder::forbid(super::BORROWED_OUTPUT)?;
        }
        match from {
            End::Host(bytes) if recorder::is_active() => {
                let reach = (rows.count - 1) * rows.from_pitch + rows.len;
                let kept = self.context().alloc_pinned_from(&bytes[..reach])?;
                (copy.srcMemoryType, copy.srcHost) = (host, kept.address().cast());
                recorder::keep_pinned(kept);
            }
            End::Host(bytes) => (copy.srcMemoryType, copy.srcHost) = (host, bytes.as_ptr().cast()),
            End::Device(region) => {
                (copy.srcMemoryType, copy.srcDevice) = (device, region.address);
                uses.push((region, Access::Read));
            }
        }
        match to {
            End::Host(bytes) => {
                (copy.dstMemoryType, copy.dstHost) = (host, bytes.as_mut_ptr().cast())
            }
            End::Device(region) => {
                (copy.dstMemoryType, copy.dstDevice) = (device, region.address);
                uses.push((region, Access::Write));
            }
        }
        uses.iter().try_for_each(|(region, _)| region.ensure_within(self.context()))?;
        // SAFETY: the rows fit both ends. Device memory is released after this work, and with host
        // memory the stream is waited for, unless the graph keeps that.
        let start = |stream| unsafe { cuMemcpy2DAsync_v2(&raw const copy, stream) };
        let queue = || self.with_context_current(start);
        match uses.len() == 2 || recorder::is_active() {
            true => self.using(self.enter()?, &uses, queue),
            false => self.using(self.enter_to_borrow()?, &uses, || self.finish(queue())),
        }
    }
}
