//! Packing device code.

use std::ptr;

use super::generated::*;
use crate::{CodeKind, DeviceCode, Error, Result, cuda_api};

/// Packs code for several architectures into one fat binary, from which the driver picks.
///
/// nvFatbin keeps no log, so an error has the library's text for its status.
///
/// ```no_run
/// # use cuda_api::DeviceCode;
/// # use cuda_api::nvfatbin::Builder;
/// # fn run(for_ampere: &DeviceCode, for_hopper: &DeviceCode) -> cuda_api::Result<()> {
/// let mut builder = Builder::new(&[])?;
/// builder.add(for_ampere, "80", "ampere")?;
/// builder.add(for_hopper, "90", "hopper")?;
/// let for_both = builder.build()?;
/// # Ok(())
/// # }
/// ```
#[cuda_api(handle = nvFatbinHandle, unsafe(destroy = nvFatbinDestroy, Send))]
pub struct Builder {
    /// Whether it has text that nothing has parsed or vouched for, which packing does not change.
    #[default]
    has_unchecked_text: bool,
}

#[cuda_api]
impl Builder {
    /// An empty fat binary with these options, such as `-compress=false`.
    #[inline]
    pub fn new(options: &[&str]) -> Result<Self> {
        let mut raw = ptr::null_mut();
        let created = Self::create(&mut raw, options);
        // SAFETY: the handle is ours. It may be written on failure too.
        let adopt = || unsafe { Self::from_raw(raw) };
        if created.is_err() && !raw.is_null() {
            drop(adopt());
        }
        created.map(|()| adopt())
    }

    /// Adds PTX, a cubin or LTO-IR. `architecture` is what it was compiled for, as in `"80"` or
    /// `"90a"`, and `name` is what tools will call it.
    #[inline]
    pub fn add(&mut self, code: &DeviceCode, architecture: &str, name: &str) -> Result<()> {
        let bytes = code.as_input();
        // SAFETY: the code is of that kind, and well-formed unless it is text, which ends with a NUL.
        unsafe {
            match code.kind() {
                CodeKind::Ptx => self.add_ptx(bytes, architecture, name),
                CodeKind::Cubin => self.add_cubin(bytes, architecture, name),
                CodeKind::LtoIr => self.add_lto_ir(bytes, architecture, name),
                CodeKind::Fatbin => {
                    Err(Error::invalid_argument("a fat binary cannot hold another"))
                }
            }
        }?;
        self.has_unchecked_text |= !code.is_well_formed;
        Ok(())
    }

    /// The fat binary.
    #[inline]
    pub fn build(self) -> Result<DeviceCode> {
        let mut code =
            DeviceCode::compiled(CodeKind::Fatbin, &self.bytes()?, "add some code first")?;
        code.is_well_formed = !self.has_unchecked_text;
        Ok(code)
    }

    #[unsafe(call(nvFatbinCreate(raw, options, options.len())))]
    fn create(raw: &mut nvFatbinHandle, options: &[&str]) -> Result<()>;

    #[unsafe(call(nvFatbinAddPTX(self, code, code.len(), architecture, name, c"")))]
    unsafe fn add_ptx(&mut self, code: &[u8], architecture: &str, name: &str) -> Result<()>;

    #[unsafe(call(nvFatbinAddCubin(self, code, code.len(), architecture, name)))]
    unsafe fn add_cubin(&mut self, code: &[u8], architecture: &str, name: &str) -> Result<()>;

    #[unsafe(call(nvFatbinAddLTOIR(self, code, code.len(), architecture, name, c"")))]
    unsafe fn add_lto_ir(&mut self, code: &[u8], architecture: &str, name: &str) -> Result<()>;

    #[unsafe(call(nvFatbinGet(self, out[nvFatbinSize(self, out)])))]
    fn bytes(&self) -> Result<Vec<u8>>;
}
