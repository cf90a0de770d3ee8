//! Copies between any two kinds of memory.

mod blocking;
mod ends;
mod fill;
mod rows;
mod staging;
mod transfer;

use std::ffi::c_void;
use std::ptr;

pub(in crate::driver) use self::blocking::finish_default_stream;
use self::ends::End;
pub use self::ends::{CopySource, CopyTarget};
pub use self::rows::Rows;
use super::Stream;
use crate::driver::generated::*;
use crate::driver::memory::{Access, Region};
use crate::driver::ownership::{Announcement, insist, thread};
use crate::driver::recording::recorder;
use crate::{Error, Result};

const BORROWED_OUTPUT: &str =
    "a graph cannot hold a copy to borrowed host memory: use `try_download` with a pinned buffer";

impl Stream {
    /// Copies `from` over `to`, after the work queued so far. Each may be a slice, pinned memory, a
    /// buffer or a view, on any GPU.
    ///
    /// It returns once it no longer needs the host memory that it borrows. So a copy to the host has
    /// then finished, and one within a GPU has only been queued. To have the host go on while it
    /// copies from or to pinned memory, use [`try_upload`](Self::try_upload) and
    /// [`try_download`](Self::try_download). A [recording](crate::driver::RecordedGraph) keeps a copy of
    /// a source on the host, and refuses a target there.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, or if a capture
    /// would have to record a copy that involves the host or another GPU. Nothing is queued then.
    #[inline]
    pub fn copy_into<S: CopySource>(
        &self,
        from: S,
        mut to: impl CopyTarget<Element = S::Element>,
    ) -> Result<()> {
        if from.count() != to.count() {
            return Err(unequal(from.count(), to.count()));
        }
        self.copy_bytes(from.bytes(), to.bytes_mut())
    }

    /// Both ends have the same size.
    fn copy_bytes(&self, from: End<'_, &[u8]>, to: End<'_, &mut [u8]>) -> Result<()> {
        if matches!(to, End::Host(_)) {
            recorder::forbid(BORROWED_OUTPUT)?;
        }
        match (from, to) {
            (End::Device(from), End::Device(to)) => self.target()?.copy_on_device(from, to),
            (End::Host(from), End::Device(to)) if recorder::is_active() => {
                let kept = self.context().alloc_pinned_from(from)?;
                Ok(self.upload_region(kept, to).map(drop)?)
            }
            (End::Host(from), End::Device(to)) => self.copy_from_host(from, to),
            (End::Device(from), End::Host(to)) => self.copy_to_host(from, to),
            (End::Host(from), End::Host(to)) => {
                to.copy_from_slice(from);
                Ok(())
            }
        }
    }

    fn copy_on_device(&self, from: Region<'_>, to: Region<'_>) -> Result<()> {
        let uses = [(from, Access::Read), (to, Access::Write)];
        let [source, target] = [from, to].map(|region| region.allocation.context());
        if source == self.context() && target == self.context() {
            // SAFETY: both regions have that size, and their release follows this work.
            let copy =
                |stream| unsafe { cuMemcpyDtoDAsync_v2(to.address, from.address, to.size, stream) };
            return self.using(self.enter()?, &uses, || self.with_context_current(copy));
        }
        // SAFETY: as above, or else the stream is waited for.
        let copy = |stream| unsafe {
            cuMemcpyPeerAsync(
                to.address,
                target.as_raw(),
                from.address,
                source.as_raw(),
                to.size,
                stream,
            )
        };
        // Only the release of a pool's memory waits for another context.
        let must_wait = [from, to].iter().any(|region| {
            !region.allocation.is_pooled() && region.allocation.context() != self.context()
        });
        self.using(
            self.enter_uncaptured("a graph cannot hold a copy between contexts")?,
            &uses,
            || {
                let queued = if to.size == 0 { Ok(()) } else { self.with_context_current(copy) };
                if must_wait { self.finish(queued) } else { queued }
            },
        )
    }

    fn copy_from_host(&self, from: &[u8], to: Region<'_>) -> Result<()> {
        to.ensure_within(self.context())?;
        self.using(self.enter_to_borrow()?, &[(to, Access::Write)], || {
            let is_pageable = self.is_pageable(from)?;
            if let Some(threads) = staging::threads_for_upload(from.len()).filter(|_| is_pageable) {
                self.synchronize_unguarded()?;
                // SAFETY: the region has that size, and the work before has finished.
                return unsafe { staging::upload(self.context(), from, to.address, threads) };
            }
            // SAFETY: both have that size. The driver has read what it stages when it returns, and
            // the stream is waited for otherwise.
            let queued = self.with_context_current(|stream| unsafe {
                cuMemcpyHtoDAsync_v2(to.address, from.as_ptr().cast(), from.len(), stream)
            });
            if is_pageable && self.context().stages_pageable_memory() {
                queued
            } else {
                self.finish(queued)
            }
        })
    }

    fn copy_to_host(&self, from: Region<'_>, to: &mut [u8]) -> Result<()> {
        from.ensure_within(self.context())?;
        self.using(self.enter_to_borrow()?, &[(from, Access::Read)], || {
            if let Some(threads) = staging::threads_for_download(to.len())
                && self.is_pageable(to)?
            {
                self.synchronize_unguarded()?;
                // SAFETY: the region has that size, and the work before has finished.
                return unsafe { staging::download(self.context(), from.address, to, threads) };
            }
            let to = to.as_mut_ptr().cast();
            // SAFETY: both have that size, and the stream is waited for.
            self.finish(self.with_context_current(|stream| unsafe {
                cuMemcpyDtoHAsync_v2(to, from.address, from.size, stream)
            }))
        })
    }

    #[inline]
    fn enter_to_borrow(&self) -> Result<Announcement> {
        let announced = self.enter()?;
        if self.is_captured()? {
            return Err(Error::invalid_argument(
                "a copy borrows host memory only until it returns, so a graph cannot hold it",
            ));
        }
        Ok(announced)
    }

    /// Waits for work that borrows memory, if it was `queued`.
    fn finish(&self, queued: Result<()>) -> Result<()> {
        queued?;
        if thread::is_free() && self.synchronize_unguarded().is_ok() {
            return Ok(());
        }
        // A borrow cannot be leaked, so any wait is better than none.
        insist(|| self.synchronize_unguarded())
            .inspect_err(|_| _ = insist(|| self.context().releases().wait_for_device()))
    }

    /// Whether the driver does not know this memory, and so cannot let the device reach it.
    fn is_pageable(&self, memory: &[u8]) -> Result<bool> {
        let (mut attribute, mut kind) =
            (CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0_u32);
        let mut output: *mut c_void = ptr::from_mut(&mut kind).cast();
        let address = memory.as_ptr().addr() as CUdeviceptr;
        // SAFETY: each array has one element, and the address is only looked up.
        self.context().run(|| unsafe {
            cuPointerGetAttributes(1, &raw mut attribute, &raw mut output, address)
        })?;
        Ok(kind == 0)
    }

    /// Has `work` queue something that uses these regions, in their order, while the stream is entered.
    #[inline]
    pub(in crate::driver) fn using<T>(
        &self,
        _announced: Announcement,
        uses: &[(Region<'_>, Access)],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        uses.iter().try_for_each(|(region, access)| region.allocation.begin(self, *access))?;
        let result = work();
        uses.iter().for_each(|(region, access)| region.allocation.end(self, *access));
        result
    }
}

#[cold]
fn unequal(from: usize, to: usize) -> Error {
    Error::invalid_argument(format_args!("cannot copy {from} elements over {to}"))
}
