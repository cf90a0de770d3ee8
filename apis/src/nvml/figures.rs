//! The basic figures of a GPU that have several parts.

use super::nvmlPciInfo_t;
use crate::Result;
use crate::handle::{Call, Output};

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

impl<P> Output<nvmlPciInfo_t, P> for Pci {
    #[inline]
    unsafe fn convert(raw: nvmlPciInfo_t, _: P, _: Call<'_>) -> Result<Self> {
        let bytes = raw
            .busId
            .iter()
            .map(|c| u8::from_ne_bytes(c.to_ne_bytes()))
            .take_while(|byte| *byte != 0);
        Ok(Self {
            bus_id: bytes.map(char::from).collect(),
            device_id: raw.pciDeviceId,
            subsystem_id: raw.pciSubSystemId,
        })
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
