//! The copy of NVRTC that is in use, and its headers.
//!
//! This is here, and not with NVRTC's Rust API, because `doctor` needs it too.

mod headers;
mod layout;
mod package;

use std::path::Path;

pub use self::headers::Headers;
use super::NVRTC;
use crate::base::Version;

/// Where NVRTC was loaded from.
#[derive(Clone, Copy)]
pub struct Installation {
    /// NVRTC's file.
    pub file: &'static Path,
    /// Its CUDA release.
    pub release: Version,
}

impl Installation {
    /// This neither searches nor calls the library, so a test with doubles does not notice it.
    #[inline]
    pub fn loaded() -> Option<Self> {
        let loaded = NVRTC.loaded()?;
        Some(Self { file: loaded.path(), release: loaded.version().cuda_release().first()? })
    }
}
