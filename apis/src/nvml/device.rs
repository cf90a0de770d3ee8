//! One GPU, and its basic figures.

use std::marker::PhantomData;

use super::limitation::or_older;
use super::{
    NVML_DEVICE_MIG_ENABLE, Nvml, ffi, nvmlClockType_t, nvmlDevice_t, nvmlEccCounterType_t,
    nvmlEnableState_t, nvmlMemoryErrorType_t, nvmlPciInfo_t, nvmlTemperatureSensors_t,
};
use crate::Result;

/// A GPU, or a MIG instance of one. Any figure may be missing for a
/// [`Limitation`](super::Limitation).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device<'a> {
    pub(super) raw: nvmlDevice_t,
    nvml: PhantomData<&'a Nvml>,
}

// SAFETY: NVML is thread-safe.
unsafe impl Send for Device<'_> {}
// SAFETY: as above.
unsafe impl Sync for Device<'_> {}

/// A GPU's memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// All of it.
    pub total: u64,
    /// What can still be allocated.
    pub free: u64,
    /// What is allocated. It includes what is reserved if that is not known.
    pub used: u64,
    /// What the driver and the firmware keep, if the driver says.
    pub reserved: Option<u64>,
}

/// The share of the last sample period in which a GPU was busy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Utilization {
    /// The percentage in which a kernel ran.
    pub gpu: u32,
    /// The percentage in which memory was read or written.
    pub memory: u32,
}

/// A place on the PCI bus, and what is there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pci {
    /// The address as `nvidia-smi` writes it, such as `00000000:3B:00.0`.
    pub bus_id: String,
    /// The device's id in the high half, and the vendor's in the low.
    pub device_id: u32,
    /// The subsystem's id.
    pub subsystem_id: u32,
}

impl Pci {
    #[inline]
    pub(super) fn new(raw: nvmlPciInfo_t) -> Self {
        let bytes = raw
            .busId
            .iter()
            .map(|c| u8::from_ne_bytes(c.to_ne_bytes()))
            .take_while(|byte| *byte != 0);
        Self {
            bus_id: bytes.map(char::from).collect(),
            device_id: raw.pciDeviceId,
            subsystem_id: raw.pciSubSystemId,
        }
    }
}

/// A setting that takes effect at the next reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mode {
    /// Whether it is on now.
    pub current: bool,
    /// Whether it will be on after a reset.
    pub pending: bool,
}

/// Counts of memory errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EccErrors {
    /// Those that were corrected.
    pub corrected: u64,
    /// Those that were not.
    pub uncorrected: u64,
}

impl<'a> Device<'a> {
    /// Adopts a handle.
    ///
    /// # Safety
    /// `raw` must have come from NVML since it was last initialised from scratch.
    #[inline]
    pub unsafe fn from_raw(_nvml: &'a Nvml, raw: nvmlDevice_t) -> Self {
        Self { raw, nvml: PhantomData }
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(self) -> nvmlDevice_t {
        self.raw
    }

    /// Calls a function whose only demand is a live handle.
    fn ask<T>(self, query: unsafe fn(nvmlDevice_t) -> Result<T>) -> Result<T> {
        // SAFETY: the handle is live for `'a`.
        unsafe { query(self.raw) }
    }

    /// Its index for [`Nvml::device`].
    #[inline]
    pub fn index(self) -> Result<u32> {
        self.ask(ffi::nvmlDeviceGetIndex)
    }

    /// The product's name.
    #[inline]
    pub fn name(self) -> Result<String> {
        self.ask(ffi::nvmlDeviceGetName)
    }

    /// Its UUID, which starts with `GPU-` or `MIG-`.
    #[inline]
    pub fn uuid(self) -> Result<String> {
        self.ask(ffi::nvmlDeviceGetUUID)
    }

    /// Its place on the PCI bus.
    #[inline]
    pub fn pci(self) -> Result<Pci> {
        self.ask(ffi::nvmlDeviceGetPciInfo_v3).map(Pci::new)
    }

    /// Its memory.
    #[inline]
    pub fn memory(self) -> Result<Memory> {
        let newer = self.ask(ffi::nvmlDeviceGetMemoryInfo_v2);
        or_older(
            newer.map(|raw| Memory {
                total: raw.total,
                free: raw.free,
                used: raw.used,
                reserved: Some(raw.reserved),
            }),
            || {
                let raw = self.ask(ffi::nvmlDeviceGetMemoryInfo)?;
                Ok(Memory { total: raw.total, free: raw.free, used: raw.used, reserved: None })
            },
        )
    }

    /// How busy it is.
    #[inline]
    pub fn utilization(self) -> Result<Utilization> {
        self.ask(ffi::nvmlDeviceGetUtilizationRates)
            .map(|raw| Utilization { gpu: raw.gpu, memory: raw.memory })
    }

    /// The temperature of the die.
    #[inline]
    pub fn temperature_celsius(self) -> Result<u32> {
        // SAFETY: the handle is live.
        unsafe {
            ffi::nvmlDeviceGetTemperature(self.raw, nvmlTemperatureSensors_t::NVML_TEMPERATURE_GPU)
        }
    }

    /// The speed that the fan is set to.
    #[inline]
    pub fn fan_percent(self) -> Result<u32> {
        self.ask(ffi::nvmlDeviceGetFanSpeed)
    }

    /// The power that the board draws.
    #[inline]
    pub fn power_milliwatts(self) -> Result<u32> {
        self.ask(ffi::nvmlDeviceGetPowerUsage)
    }

    /// The limit on that power which is in force.
    #[inline]
    pub fn power_limit_milliwatts(self) -> Result<u32> {
        self.ask(ffi::nvmlDeviceGetEnforcedPowerLimit)
    }

    /// A clock's present speed.
    #[inline]
    pub fn clock_mhz(self, clock: nvmlClockType_t) -> Result<u32> {
        // SAFETY: the handle is live, and NVML checks the clock.
        unsafe { ffi::nvmlDeviceGetClockInfo(self.raw, clock) }
    }

    /// A clock's highest speed.
    #[inline]
    pub fn max_clock_mhz(self, clock: nvmlClockType_t) -> Result<u32> {
        // SAFETY: the handle is live, and NVML checks the clock.
        unsafe { ffi::nvmlDeviceGetMaxClockInfo(self.raw, clock) }
    }

    /// The speeds that the memory clock can be set to.
    #[inline]
    pub fn supported_memory_clocks_mhz(self) -> Result<Vec<u32>> {
        self.ask(ffi::nvmlDeviceGetSupportedMemoryClocks)
    }

    /// Whether memory errors are corrected.
    #[inline]
    pub fn ecc_mode(self) -> Result<Mode> {
        let (current, pending) = self.ask(ffi::nvmlDeviceGetEccMode)?;
        let on = nvmlEnableState_t::NVML_FEATURE_ENABLED;
        Ok(Mode { current: current == on, pending: pending == on })
    }

    /// The memory errors since the driver was loaded (volatile), or ever (aggregate).
    #[inline]
    pub fn ecc_errors(self, counter: nvmlEccCounterType_t) -> Result<EccErrors> {
        // SAFETY: the handle is live, and NVML checks the counter.
        let count = |kind| unsafe { ffi::nvmlDeviceGetTotalEccErrors(self.raw, kind, counter) };
        Ok(EccErrors {
            corrected: count(nvmlMemoryErrorType_t::NVML_MEMORY_ERROR_TYPE_CORRECTED)?,
            uncorrected: count(nvmlMemoryErrorType_t::NVML_MEMORY_ERROR_TYPE_UNCORRECTED)?,
        })
    }

    /// Whether it is divided into MIG instances.
    #[inline]
    pub fn mig_mode(self) -> Result<Mode> {
        let (current, pending) = self.ask(ffi::nvmlDeviceGetMigMode)?;
        Ok(Mode {
            current: current == NVML_DEVICE_MIG_ENABLE,
            pending: pending == NVML_DEVICE_MIG_ENABLE,
        })
    }

    /// Its MIG instances: none if MIG is off.
    #[inline]
    pub fn mig_devices(self) -> Result<Vec<Self>> {
        let mut instances = Vec::new();
        if self.mig_mode()?.current {
            for slot in 0..self.ask(ffi::nvmlDeviceGetMaxMigDeviceCount)? {
                // SAFETY: the handle is live.
                let instance = unsafe { ffi::nvmlDeviceGetMigDeviceHandleByIndex(self.raw, slot) }?;
                instances.extend(instance.success().map(|raw| Self { raw, ..self }));
            }
        }
        Ok(instances)
    }
}
