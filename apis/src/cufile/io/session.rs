//! cuFile's driver.

use std::sync::{Mutex, MutexGuard};

use super::{
    CUfileDriverControlFlags_t, CUfileDrvProps_t, carriers, cuFileDriverClose_v2,
    cuFileDriverGetProperties, cuFileDriverOpen, cuFileGetBARSizeInKB, cuFileGetVersion,
    registration,
};
use crate::driver::Device;
use crate::driver::ownership::{catch_up_without_context, lock, thread};
use crate::handle::Parent;
use crate::{Result, Version, cuda_api};

/// The version of the loaded cuFile, such as 1.15. Those before CUDA 12.3 cannot say.
#[inline]
pub fn version() -> Result<Version> {
    Driver::version().map(Version::from_cuda)
}

/// Comes before each call that may reach CUDA.
pub(super) fn prepare() -> Result<()> {
    thread::may_call().map(|()| catch_up_without_context())
}

/// Keeps cuFile's driver open. Registered files and buffers hold one too, and the last to go
/// closes it. If a request was queued on a stream, closing waits for that device.
///
/// Opening it makes cuFile write `cufile.log` in the working directory, unless
/// `CUFILE_LOGFILE_PATH` names another file.
///
/// ```no_run
/// # use cuda_api::cufile::{Batch,Driver,File,Registered,Request};
/// # use cuda_api::driver::{DeviceBuffer,Stream};
/// # fn run() -> cuda_api::Result<()> {
/// let driver = Driver::open()?;
/// println!("{:?}", driver.properties()?);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Driver(());

/// Counted here, because not every cuFile counts how often it was opened.
struct Session {
    users: usize,
    is_open: bool,
}

#[inline]
fn session() -> MutexGuard<'static, Session> {
    static SESSION: Mutex<Session> = Mutex::new(Session { users: 0, is_open: false });
    lock(&SESSION)
}

/// How cuFile is set up. Sizes are in bytes.
///
/// ```no_run
/// # use cuda_api::cufile::Driver;
/// # fn run(driver: &Driver) -> cuda_api::Result<()> {
/// println!("a batch holds up to {} requests", driver.properties()?.max_batch_len);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The version of the `nvidia-fs` kernel module, if it is loaded.
    pub kernel_module: Option<Version>,
    /// Whether cuFile may copy through the host where direct I/O is not possible.
    pub allows_compatibility_mode: bool,
    /// The largest piece that is transferred at once.
    pub max_direct_io_size: usize,
    /// The device memory that cuFile may keep for unregistered buffers.
    pub max_device_cache_size: usize,
    /// The most requests in a [`Batch`](super::Batch).
    pub max_batch_len: usize,
}

impl Parent for Driver {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        prepare().and_then(|()| call())
    }
}

#[cuda_api]
impl Driver {
    /// Opens the driver, unless it is open.
    #[inline]
    pub fn open() -> Result<Self> {
        prepare()?;
        let mut session = session();
        if !session.is_open {
            // SAFETY: it can be called at any time.
            unsafe { cuFileDriverOpen() }?;
        }
        (session.is_open, session.users) = (true, session.users + 1);
        Ok(Self(()))
    }

    /// How cuFile is set up. `cuFileDriverGetProperties` has the rest.
    #[inline]
    pub fn properties(&self) -> Result<Properties> {
        let CUfileDrvProps_t { nvfs, max_device_cache_size, max_batch_io_size, .. } =
            Self::all_properties()?;
        let compatibility = 1 << CUfileDriverControlFlags_t::CU_FILE_ALLOW_COMPAT_MODE.0;
        Ok(Properties {
            kernel_module: (nvfs.major_version != 0)
                .then_some(Version::new(nvfs.major_version, nvfs.minor_version)),
            allows_compatibility_mode: nvfs.dcontrolflags & compatibility != 0,
            max_direct_io_size: nvfs.max_direct_io_size.saturating_mul(1024),
            max_device_cache_size: (max_device_cache_size as usize).saturating_mul(1024),
            max_batch_len: max_batch_io_size as usize,
        })
    }

    /// The bytes of a GPU's memory that the PCI bus can address, which bounds what can be
    /// registered. It needs CUDA 13.
    #[inline]
    pub fn bar_size(&self, device: Device) -> Result<usize> {
        Ok(self.bar_kibibytes(device)?.saturating_mul(1024))
    }

    #[unsafe(call(cuFileGetVersion(out)))]
    fn version() -> Result<u32>;

    #[unsafe(call(cuFileDriverGetProperties(out)))]
    fn all_properties() -> Result<CUfileDrvProps_t>;

    #[unsafe(call(cuFileGetBARSizeInKB(device, out)))]
    fn bar_kibibytes(&self, device: Device) -> Result<usize>;
}

impl Clone for Driver {
    #[inline]
    fn clone(&self) -> Self {
        session().users += 1;
        Self(())
    }
}

impl Drop for Driver {
    #[inline]
    fn drop(&mut self) {
        // Closing calls CUDA. A callback leaves it open, for the next user to close.
        if thread::may_call().is_ok() && !thread::is_free() {
            return thread::after_capture(|| drop(Self(())));
        }
        // What callbacks have left holds the driver too.
        prepare().ok();
        let mut session = session();
        session.users -= 1;
        if session.users == 0 && thread::is_free() {
            session.is_open = false;
            registration::forget_all();
            carriers::end_all();
            // SAFETY: every file, buffer and batch of ours holds a `Driver`, so none is left.
            unsafe { cuFileDriverClose_v2() }.ok();
        }
    }
}
