//! Linking device code, with no GPU.

use std::mem::{self, ManuallyDrop};
use std::sync::atomic::AtomicPtr;

use super::{Linked, faults, nvJitLinkDestroy, nvJitLinkHandle, nvJitLinkInputType as Input};
use crate::affinity::Affinity;
use crate::libraries::NVJITLINK;
use crate::stack::is_replaced;
use crate::{CodeKind, DeviceCode, Result, compute_cache};

/// Links PTX, cubins, fat binaries and LTO-IR. Each error carries the linker's log.
///
/// ```no_run
/// # let ptx = cuda_api::DeviceCode::from_ptx("// ...")?;
/// let mut linker = cuda_api::nvjitlink::Linker::new(&["-arch=sm_80"])?;
/// linker.add(&ptx, "kernel.ptx")?;
/// let cubin = linker.link()?.cubin()?;
/// # Ok::<(), cuda_api::Error>(())
/// ```
#[derive(Debug)]
pub struct Linker {
    /// It is not complete yet, and is taken once: by `link`, or else by `drop`.
    link: ManuallyDrop<Linked>,
    affinity: Affinity,
    /// The inputs that the library has not copied.
    lent: Vec<DeviceCode>,
}

impl Linker {
    /// A linker with these options, of which `-arch=sm_NN` is required.
    #[inline]
    pub fn new(options: &[&str]) -> Result<Self> {
        faults::check_options(options)?;
        let options: &[&str] = &with_cache_option(options);
        let (affinity, mut raw) = (Affinity::default(), AtomicPtr::default());
        let created = affinity.run(&NVJITLINK, || Linked::create(raw.get_mut(), options));
        let raw = raw.into_inner();
        // SAFETY: the handle is ours.
        let link = ManuallyDrop::new(unsafe { Linked::from_raw(raw) });
        let linker = Self { link, affinity, lent: Vec::new() };
        let Err(error) = created else { return Ok(linker) };
        let error = if raw.is_null() { error } else { linker.link.explain(error) };
        if raw.is_null() || faults::cannot_destroy_refused(options) {
            linker.into_raw();
        }
        Err(error)
    }

    /// Adopts a handle, which will be destroyed on drop.
    ///
    /// # Safety
    /// `raw` must be live, and nothing else may use or destroy it. No thread but this one may have
    /// worked on it.
    #[inline]
    pub unsafe fn from_raw(raw: nvJitLinkHandle) -> Self {
        // SAFETY: the caller vouches for it.
        let link = ManuallyDrop::new(unsafe { Linked::from_raw(raw) });
        let linker = Self { link, affinity: Affinity::default(), lent: Vec::new() };
        linker.affinity.bind();
        linker
    }

    /// The handle, for the C API.
    ///
    /// nvJitLink crashes if one thread adds an input and another links. So from now on this thread
    /// does the linker's work on its own stack, which very deep code can overflow. Other threads'
    /// calls are refused, and a drop there leaks the handle.
    #[inline]
    pub fn as_raw(&self) -> nvJitLinkHandle {
        self.affinity.bind();
        self.link.as_raw()
    }

    /// Gives up the handle without destroying it.
    #[inline]
    pub fn into_raw(self) -> nvJitLinkHandle {
        // SAFETY: `self` is never dropped. What it has lent is leaked, since the link may need it.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).link) }.into_raw()
    }

    /// Adds an input that the log calls `name`. If this fails, the link goes on without it.
    ///
    /// nvJitLink 12.0 crashes on malformed PTX, so there [`DeviceCode::from_ptx`] is refused.
    #[inline]
    pub fn add(&mut self, code: &DeviceCode, name: &str) -> Result<()> {
        faults::check_input(code)?;
        let kind = match code.kind() {
            CodeKind::Ptx => Input::NVJITLINK_INPUT_PTX,
            CodeKind::Cubin => Input::NVJITLINK_INPUT_CUBIN,
            CodeKind::Fatbin => Input::NVJITLINK_INPUT_FATBIN,
            CodeKind::LtoIr => Input::NVJITLINK_INPUT_LTOIR,
        };
        let code = if faults::borrows(code) {
            self.lent.push(code.clone());
            self.lent.last().unwrap_or(code)
        } else {
            code
        };
        let link = &mut *self.link;
        // SAFETY: the code is well-formed, or holds text that this release checks. The library
        // copies it, or `lent` keeps it until the link is complete.
        let add = || unsafe { link.add(kind, code.as_input(), name) };
        self.affinity.run(&NVJITLINK, add).map_err(|error| self.link.explain(error))
    }

    /// Links all inputs.
    #[inline]
    pub fn link(mut self) -> Result<Linked> {
        let link = &mut *self.link;
        // SAFETY: this consumes the linker.
        let completed = self.affinity.run(&NVJITLINK, || unsafe { link.complete() });
        completed.map_err(|error| self.link.explain(error))?;
        drop(mem::take(&mut self.lent));
        // SAFETY: `self` is never dropped.
        Ok(unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).link) })
    }
}

/// A double gets the options that its test gave, whatever is installed on the machine.
#[inline]
fn with_cache_option<'a>(options: &[&'a str]) -> Vec<&'a str> {
    const NO_CACHE: &str = "-no-cache";
    let is_needed: bool = !options.contains(&NO_CACHE)
        && !is_replaced(&NVJITLINK, "nvJitLinkCreate")
        && NVJITLINK.load().is_ok_and(compute_cache::must_be_avoided);
    options.iter().copied().chain(is_needed.then_some(NO_CACHE)).collect()
}

impl Drop for Linker {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `self` is not used again.
        let mut raw = AtomicPtr::new(unsafe { ManuallyDrop::take(&mut self.link) }.into_raw());
        // SAFETY: the handle is ours, and `affinity` knows which thread may have a pointer into it.
        self.affinity.run(&NVJITLINK, || unsafe { nvJitLinkDestroy(raw.get_mut()) }).ok();
    }
}
