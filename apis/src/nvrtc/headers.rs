//! The headers that belong to the NVRTC in use.

use std::path::PathBuf;

use crate::__private::Headers;
use crate::Result;

/// The directories of the CUDA headers that were installed with the NVRTC in use, in the order in
/// which they are searched. Each compilation gets them without asking, after its own.
///
/// # Errors
/// If NVRTC is not found, or has no headers. The latter is an [`Io`](crate::ErrorKind::Io) error
/// that says what to install.
#[inline]
pub fn include_directories() -> Result<Vec<PathBuf>> {
    Ok(Headers::require()?.directories)
}
