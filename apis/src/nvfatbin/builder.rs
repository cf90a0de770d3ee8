//! Packing device code.

use std::ptr;

use super::{ffi, nvFatbinDestroy, nvFatbinHandle};
use crate::handle::owns_handle;
use crate::{CodeKind, DeviceCode, Error, Result};

/// Packs code for several architectures into one fat binary, from which the driver picks.
///
/// nvFatbin keeps no log, so an error has the library's text for its status.
#[derive(Debug)]
pub struct Builder {
    raw: nvFatbinHandle,
}

owns_handle!(Builder, nvFatbinHandle, nvFatbinDestroy);

impl Builder {
    /// An empty fat binary with these options, such as `-compress=false`.
    #[inline]
    pub fn new(options: &[&str]) -> Result<Self> {
        let mut raw = ptr::null_mut();
        let created = ffi::nvFatbinCreate(&mut raw, options);
        if created.is_err() && !raw.is_null() {
            drop(Self { raw });
        }
        created.map(|()| Self { raw })
    }

    /// Adds PTX, a cubin or LTO-IR. `architecture` is what it was compiled for, as in `"80"` or
    /// `"90a"`, and `name` is what tools will call it.
    #[inline]
    pub fn add(&mut self, code: &DeviceCode, architecture: &str, name: &str) -> Result<()> {
        let bytes = code.as_input();
        // SAFETY: the handle is live, the code is well-formed, and the library copies it.
        unsafe {
            match code.kind() {
                CodeKind::Ptx => ffi::nvFatbinAddPTX(self.raw, bytes, architecture, name, c""),
                CodeKind::Cubin => ffi::nvFatbinAddCubin(self.raw, bytes, architecture, name),
                CodeKind::LtoIr => ffi::nvFatbinAddLTOIR(self.raw, bytes, architecture, name, c""),
                CodeKind::Fatbin => {
                    Err(Error::invalid_argument("a fat binary cannot hold another"))
                }
            }
        }
    }

    /// The fat binary.
    #[inline]
    pub fn build(self) -> Result<DeviceCode> {
        // SAFETY: the handle is live.
        let bytes = unsafe { ffi::nvFatbinGet(self.raw) }?;
        DeviceCode::compiled(CodeKind::Fatbin, &bytes, "add some code first")
    }
}
