//! NVIDIA's libraries: the ones that `lib = "..."` can name.
//!
//! Each list of files also has the name that the next major will presumably take, so that a
//! machine with only that major gets a precise error, and can opt in.

mod compilers;
mod io;
mod math;
mod system;
mod tools;

pub use self::compilers::{NVFATBIN, NVJITLINK, NVRTC, NVVM};
pub use self::io::{CUFILE, NCCL};
pub use self::math::{
    CUBLAS, CUBLASLT, CUDNN, CUFFT, CURAND, CUSOLVER, CUSOLVERMG, CUSPARSE, CUTENSOR,
};
pub use self::system::{CUDART, DRIVER, NVML};
pub use self::tools::{CUPTI, NVTX};
use crate::{Library, LibraryFile, Version, VersionRange};

/// Every built-in library.
pub static ALL: &[&Library] = &[
    &DRIVER,
    &CUDART,
    &NVRTC,
    &NVML,
    &CUFILE,
    &NVJITLINK,
    &NVVM,
    &NVFATBIN,
    &CUBLAS,
    &CUBLASLT,
    &CURAND,
    &CUFFT,
    &CUSPARSE,
    &CUSOLVER,
    &CUSOLVERMG,
    &CUDNN,
    &NCCL,
    &CUPTI,
    &NVTX,
    &CUTENSOR,
];

/// The built-in library that `lib = "name"` means.
pub fn by_name(name: &str) -> Option<&'static Library> {
    ALL.iter().copied().find(|library| library.name() == name)
}

/// The built-in library that has a file called `name` on this machine.
pub(crate) fn owner_of(name: &str) -> Option<&'static Library> {
    ALL.iter().copied().find(|library| library.file(name).is_some())
}

/// The newest CUDA major that the declarations were checked against.
const EXAMINED: u32 = 13;

const fn so(name: &'static str, major: u32) -> LibraryFile {
    LibraryFile::linux(name).cuda(major)
}

const fn dll(name: &'static str, major: u32) -> LibraryFile {
    LibraryFile::windows(name).cuda(major)
}

const fn between(first: (u32, u32), last: (u32, u32)) -> VersionRange {
    VersionRange::between(Version::new(first.0, first.1), Version::new(last.0, last.1))
}
