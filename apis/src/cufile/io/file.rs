//! Registered files, and transfers that finish before they return.

use std::ops::RangeBounds;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::{fs, io};

use super::buffer::{Extent, in_order, prepare_for};
use super::{
    Buffer, BufferMut, CUfileDescr_t, CUfileFileHandleType, CUfileHandle_t, Driver,
    cuFileHandleDeregister, cuFileHandleRegister, cuFileRead, cuFileWrite,
};
use crate::{Error, Function, Result, Symbol, cuda_api};

/// A file that is registered with cuFile. Clones share it, and any thread may use it.
///
/// Open it with `O_DIRECT` for transfers that bypass the host. Ranges count the bytes of a buffer.
///
/// With CUDA's memory, a transfer first waits for the default stream, as a
/// [`DeviceBuffer`](crate::driver::DeviceBuffer)'s own methods do. It does not wait for a
/// non-blocking stream, so kernels that should overlap it go there.
///
/// ```no_run
/// # use cuda_api::cufile::{Batch,Driver,File,Registered,Request};
/// # use cuda_api::driver::{DeviceBuffer,Stream};
/// # fn run(driver: &Driver, weights: &mut DeviceBuffer<f32>) -> cuda_api::Result<()> {
/// let file = File::register(driver, std::fs::File::open("weights.bin")?)?;
/// let bytes_read = file.read_at(weights, .., 0)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct File(Arc<Inner>);

#[cuda_api(handle = CUfileHandle_t, parent = Driver, unsafe(destroy = cuFileHandleDeregister, Send, Sync))]
struct Inner {
    file: fs::File,
}

#[cuda_api]
impl Inner {
    /// `description` must be that of `file`.
    #[unsafe(call(cuFileHandleRegister(out, description), Self { file }))]
    unsafe fn new(
        #[parent] driver: &Driver,
        description: &mut CUfileDescr_t,
        file: fs::File,
    ) -> Result<Self>;
}

impl File {
    /// Registers an open file.
    #[inline]
    pub fn register(driver: &Driver, file: fs::File) -> Result<Self> {
        let mut description = CUfileDescr_t {
            r#type: CUfileFileHandleType::CU_FILE_HANDLE_TYPE_OPAQUE_FD,
            ..Default::default()
        };
        description.handle.fd = file.as_raw_fd();
        // SAFETY: it describes this file.
        Ok(Self(Arc::new(unsafe { Inner::new(driver, &mut description, file) }?)))
    }

    /// Adopts a handle, which will be deregistered on drop.
    ///
    /// # Safety
    /// `raw` must be the registration of `file`, and be deregistered by nothing else.
    #[inline]
    pub unsafe fn from_raw(driver: &Driver, raw: CUfileHandle_t, file: fs::File) -> Self {
        // SAFETY: the caller vouches for it.
        Self(Arc::new(unsafe { Inner::from_raw(driver, raw, file) }))
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> CUfileHandle_t {
        self.0.as_raw()
    }

    /// The file itself, for its metadata or for `sync_all`.
    #[inline]
    pub fn as_std(&self) -> &fs::File {
        &self.0.file
    }

    /// Fills `range` of `buffer` from the file at `offset`, and returns the bytes read. That is
    /// fewer than the range only where the file ends.
    pub fn read_at<B: BufferMut + ?Sized>(
        &self,
        buffer: &mut B,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<usize> {
        let _claim = prepare_for(buffer)?;
        let (extent, base) = (Extent::new(buffer, range, offset)?, buffer.base_mut());
        in_order(buffer.context(), || {
            // SAFETY: the handle is live, and the extent is within the buffer.
            repeat(cuFileRead::symbol(), extent, |rest| unsafe {
                cuFileRead(self.as_raw(), base, rest.size, rest.file_offset, rest.buffer_offset)
            })
        })
    }

    /// Writes all of `range` of `buffer` to the file at `offset`.
    pub fn write_at<B: Buffer + ?Sized>(
        &self,
        buffer: &B,
        range: impl RangeBounds<usize>,
        offset: u64,
    ) -> Result<()> {
        let _claim = prepare_for(buffer)?;
        let (extent, base) = (Extent::new(buffer, range, offset)?, buffer.base());
        let written = in_order(buffer.context(), || {
            // SAFETY: the handle is live, and the extent is within the buffer.
            repeat(cuFileWrite::symbol(), extent, |rest| unsafe {
                cuFileWrite(self.as_raw(), base, rest.size, rest.file_offset, rest.buffer_offset)
            })
        })?;
        if written < extent.size {
            let problem = format!("the file took only {written} of {} bytes", extent.size);
            return Err(Error::from(io::Error::new(io::ErrorKind::WriteZero, problem))
                .in_call(cuFileWrite::symbol()));
        }
        Ok(())
    }
}

/// Transfers until all of `extent` is done or a transfer moves nothing, and returns the bytes moved.
fn repeat(
    symbol: &Symbol,
    extent: Extent,
    transfer: impl Fn(Extent) -> Result<usize>,
) -> Result<usize> {
    let mut rest = extent;
    while rest.size > 0 {
        match transfer(rest) {
            Ok(0) => break,
            Ok(count) => {
                rest =
                    rest.after(plausible(count, rest.size).map_err(|error| error.in_call(symbol))?)
            }
            Err(error)
                if error.io().is_some_and(|error| error.kind() == io::ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(extent.size - rest.size)
}

/// Refuses a count above what was asked for, which would lead past the end of the buffer.
#[inline]
pub(super) fn plausible(count: usize, asked: usize) -> Result<usize> {
    if count > asked {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("cuFile reports {count} of {asked} bytes"),
        )
        .into());
    }
    Ok(count)
}
