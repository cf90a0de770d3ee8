//! The harmless reasons for a missing figure.

use std::fmt;

use super::nvmlReturn_t as Return;
use crate::{Error, ErrorKind, Result};

/// Why a figure cannot be had, although nothing is broken.
///
/// ```no_run
/// use cuda_api::nvml::{Limitation, Nvml};
///
/// match Nvml::new()?.device(0)?.fan_percent() {
///     Ok(percent) => println!("fan: {percent}%"),
///     Err(error) => println!("fan: {}", Limitation::of(&error).ok_or(error)?),
/// }
/// # Ok::<(), cuda_api::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limitation {
    /// This GPU does not have it.
    NotSupported,
    /// This user may not ask.
    NoPermission,
    /// The installed driver does not know the question.
    DriverTooOld,
}

impl Limitation {
    /// The limitation behind an error from NVML, or `None` if it is a real failure.
    #[inline]
    pub fn of(error: &Error) -> Option<Self> {
        match (error.kind(), error.status()) {
            (_, Some(Return::NVML_ERROR_NOT_SUPPORTED)) => Some(Self::NotSupported),
            (_, Some(Return::NVML_ERROR_NO_PERMISSION)) => Some(Self::NoPermission),
            // Drivers give either status for a struct version that they do not know.
            (
                _,
                Some(
                    Return::NVML_ERROR_FUNCTION_NOT_FOUND
                    | Return::NVML_ERROR_ARGUMENT_VERSION_MISMATCH,
                ),
            )
            | (ErrorKind::SymbolNotFound | ErrorKind::UnsupportedVersion, _) => {
                Some(Self::DriverTooOld)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Limitation {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotSupported => "not supported on this device",
            Self::NoPermission => "no permission",
            Self::DriverTooOld => "driver too old",
        })
    }
}

/// Asks in the `older` way if the driver does not know the `newer` one.
pub(super) fn or_older<T>(newer: Result<T>, older: impl FnOnce() -> Result<T>) -> Result<T> {
    match newer {
        Err(error) if Limitation::of(&error) == Some(Limitation::DriverTooOld) => older(),
        answer => answer,
    }
}

/// Takes one status to mean that there is no such thing.
pub(super) fn or_none<T>(answer: Result<T>, absent: Return) -> Result<Option<T>> {
    match answer {
        Err(error) if error.status() == Some(absent) => Ok(None),
        answer => answer.map(Some),
    }
}
