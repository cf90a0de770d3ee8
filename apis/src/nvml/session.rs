//! NVML's initialisation.

use super::{Device, ffi, nvmlShutdown};
use crate::{Result, Version};

/// Keeps NVML initialised. The library counts, so there can be any number of these.
#[derive(Debug)]
pub struct Nvml(());

impl Nvml {
    /// Initialises NVML. This neither initialises CUDA nor takes memory on a GPU.
    #[inline]
    pub fn new() -> Result<Self> {
        ffi::nvmlInit_v2().map(Self)
    }

    /// The driver's version, such as `580.82.07`.
    #[inline]
    pub fn driver_version(&self) -> Result<String> {
        ffi::nvmlSystemGetDriverVersion()
    }

    /// The newest CUDA release that the driver can run.
    #[inline]
    pub fn cuda_version(&self) -> Result<Version> {
        Ok(Version::from_cuda(ffi::nvmlSystemGetCudaDriverVersion_v2()?.unsigned_abs()))
    }

    /// The number of GPUs, including those that this process may not use.
    #[inline]
    pub fn device_count(&self) -> Result<u32> {
        ffi::nvmlDeviceGetCount_v2()
    }

    /// The GPU with this index. NVML's order need not be CUDA's.
    #[inline]
    pub fn device(&self, index: u32) -> Result<Device<'_>> {
        // SAFETY: the handle is NVML's.
        ffi::nvmlDeviceGetHandleByIndex_v2(index).map(|raw| unsafe { Device::from_raw(self, raw) })
    }

    /// The GPU or MIG instance with this [UUID](Device::uuid).
    #[inline]
    pub fn device_by_uuid(&self, uuid: &str) -> Result<Device<'_>> {
        // SAFETY: the handle is NVML's.
        ffi::nvmlDeviceGetHandleByUUID(uuid).map(|raw| unsafe { Device::from_raw(self, raw) })
    }

    /// Each GPU in turn. One that is lost or forbidden is an error, and does not hide the others.
    pub fn devices(&self) -> Result<impl Iterator<Item = Result<Device<'_>>>> {
        Ok((0..self.device_count()?).map(|index| self.device(index)))
    }
}

impl Drop for Nvml {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this undoes our own initialisation, and no `Device` outlives it.
        unsafe { nvmlShutdown() }.ok();
    }
}
