//! Compiled device code, on its way from a compiler to a linker or a GPU.

use std::{fmt, slice};

use crate::{Error, Result};

/// The form of a [`DeviceCode`].
///
/// ```no_run
/// # use cuda_api::{CodeKind, DeviceCode};
/// # fn run(code: &DeviceCode) -> cuda_api::Result<()> {
/// let is_text = code.kind() == CodeKind::Ptx;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodeKind {
    /// Assembly text for a virtual architecture.
    Ptx,
    /// Machine code for one architecture.
    Cubin,
    /// A pack of several forms.
    Fatbin,
    /// The intermediate form that link-time optimisation takes.
    LtoIr,
}

/// PTX, a cubin, a fat binary or LTO-IR.
///
/// NVIDIA's libraries trust the offsets inside binary code. This type stands for that trust: the
/// compilers return it, PTX text makes it safely, and any other bytes need `unsafe`.
///
/// ```
/// # use cuda_api::{CodeKind,DeviceCode};
/// let code = DeviceCode::from_ptx(".version 7.0\n.target sm_80\n.address_size 64")?;
/// assert_eq!(code.kind(), CodeKind::Ptx);
/// # Ok::<(), cuda_api::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceCode {
    kind: CodeKind,
    /// Aligned as binary headers need, and followed by the NUL that text needs.
    words: Box<[u64]>,
    len: usize,
    /// False for text that nothing has parsed or vouched for, and for a fat binary that holds some.
    #[cfg_attr(not(any(feature = "nvjitlink", feature = "nvfatbin")), expect(dead_code))]
    pub(crate) is_well_formed: bool,
}

impl DeviceCode {
    /// PTX text.
    ///
    /// # Errors
    /// If the text holds a NUL, or does not begin as PTX does, with a directive or a comment.
    #[inline]
    pub fn from_ptx(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        // The libraries go by the first bytes, and would take some text for a binary.
        if !text.trim_ascii_start().starts_with(['.', '/', '#']) || text.contains('\0') {
            return Err(Error::invalid_argument(
                "this is not PTX, which begins with a directive or a comment and holds no NUL",
            ));
        }
        Ok(Self { is_well_formed: false, ..Self::copy(CodeKind::Ptx, text.as_bytes()) })
    }

    /// Code from elsewhere, such as a file that `nvcc` wrote or a cache of [`as_bytes`](Self::as_bytes).
    ///
    /// # Safety
    /// `bytes` must be complete and well-formed code of that kind.
    #[inline]
    pub unsafe fn from_bytes(kind: CodeKind, bytes: &[u8]) -> Self {
        Self::copy(kind, bytes)
    }

    #[inline]
    fn copy(kind: CodeKind, bytes: &[u8]) -> Self {
        let bytes = bytes.strip_suffix(&[0]).filter(|_| kind == CodeKind::Ptx).unwrap_or(bytes);
        let mut words = vec![0_u64; bytes.len() / 8 + 1].into_boxed_slice();
        // SAFETY: `words` is newly allocated, and longer than `bytes`.
        unsafe { bytes.as_ptr().copy_to_nonoverlapping(words.as_mut_ptr().cast(), bytes.len()) };
        Self { kind, words, len: bytes.len(), is_well_formed: true }
    }

    /// Wraps what a compiler returned. It gives nothing when its options asked for another form,
    /// and `advice` then says which option is needed.
    #[cfg(any(feature = "nvrtc", feature = "nvjitlink", feature = "nvvm", feature = "nvfatbin"))]
    #[inline]
    pub(crate) fn compiled(kind: CodeKind, bytes: &[u8], advice: &str) -> Result<Self> {
        match bytes {
            [] | [0] => {
                Err(Error::invalid_argument(format_args!("no {kind:?} was generated: {advice}")))
            }
            _ => Ok(Self::copy(kind, bytes)),
        }
    }

    /// Its form.
    #[inline]
    pub fn kind(&self) -> CodeKind {
        self.kind
    }

    /// Its bytes. A NUL follows them in memory, so their address also serves as a C string.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.with_nul()[..self.len]
    }

    /// Its text, if it is PTX in UTF-8.
    #[inline]
    pub fn as_ptx(&self) -> Option<&str> {
        (self.kind == CodeKind::Ptx).then(|| str::from_utf8(self.as_bytes()).ok())?
    }

    #[inline]
    fn with_nul(&self) -> &[u8] {
        // SAFETY: `words` is initialised, and has at least one byte more than `len`.
        unsafe { slice::from_raw_parts(self.words.as_ptr().cast(), self.len + 1) }
    }

    /// The bytes as the libraries count them: the length of text includes its NUL.
    #[cfg(any(feature = "driver", feature = "nvjitlink", feature = "nvfatbin"))]
    #[inline]
    pub(crate) fn as_input(&self) -> &[u8] {
        if self.kind == CodeKind::Ptx { self.with_nul() } else { self.as_bytes() }
    }
}

impl PartialEq for DeviceCode {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.as_bytes()) == (other.kind, other.as_bytes())
    }
}

impl Eq for DeviceCode {}

impl fmt::Debug for DeviceCode {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceCode({:?}, {} bytes)", self.kind, self.len)
    }
}
