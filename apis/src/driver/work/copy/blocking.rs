//! The copies that a buffer makes by itself, and that have finished when they return.

use crate::Result;
use crate::driver::memory::{Access, Region};
use crate::driver::ownership::doubles;
use crate::driver::recording::recorder;
use crate::driver::{CU_STREAM_LEGACY, Context, Stream};
use crate::driver::{cuMemcpyDtoH_v2, cuMemcpyHtoD_v2, cuStreamSynchronize};

impl Region<'_> {
    /// `bytes` must be as many as the region's.
    #[inline]
    pub(in crate::driver) fn read(self, bytes: &mut [u8]) -> Result<()> {
        recorder::forbid(super::BORROWED_OUTPUT)?;
        self.allocation.for_host(|stream| match stream {
            Some(stream) => stream.copy_to_host(self, bytes),
            // SAFETY: both have that size, and the copy has finished when it returns.
            None => self.allocation.context().run_on_default_stream(|| unsafe {
                cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), self.address, bytes.len())
            }),
        })
    }

    /// `bytes` must be as many as the region's.
    #[inline]
    pub(in crate::driver) fn write(self, bytes: &[u8]) -> Result<()> {
        recorder::forbid("a graph cannot hold `write`, which waits: use `Stream::copy_into`")?;
        self.allocation.for_host(|stream| match stream {
            Some(stream) => {
                let _announced = stream.enter()?;
                stream.copy_from_host(bytes, self).and_then(|()| stream.synchronize_unguarded())
            }
            None => self.write_on_default_stream(bytes),
        })
    }

    #[inline]
    fn write_on_default_stream(self, bytes: &[u8]) -> Result<()> {
        let context: &Context = self.allocation.context();
        context.run_on_default_stream(|| {
            // SAFETY: both have that size, and the driver is done with `bytes` when it returns.
            unsafe { cuMemcpyHtoD_v2(self.address, bytes.as_ptr().cast(), bytes.len()) }
                .and_then(|()| doubles::unseen(finish_default_stream))
                // The copy may be in flight, so later uses and the release must follow it.
                .inspect_err(|_| self.allocation.end(&Stream::legacy(context), Access::Write))
        })
    }
}

/// A fill, or a copy from pageable memory, may still be under way when its call returns, and not
/// every stream or library would wait for it.
#[inline]
pub(in crate::driver) fn finish_default_stream() -> Result<()> {
    // SAFETY: the handle stands for the current context's default stream.
    unsafe { cuStreamSynchronize(CU_STREAM_LEGACY) }
}
