//! NVML, which monitors and manages devices.

mod generated;
mod status;

pub use self::generated::*;
