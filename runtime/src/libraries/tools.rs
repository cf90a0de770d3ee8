//! CUPTI and NVTX, which serve profilers.

use super::{EXAMINED, dll, so};
use crate::{Exports, InstalledVersion, Library, LibraryFile, Version};

const CUPTI_FILES: &[LibraryFile] = &[
    so("libcupti.so.14", 14),
    so("libcupti.so.13", 13),
    so("libcupti.so.12", 12),
    so("libcupti.so.11.8", 11),
    dll("cupti64_14.dll", 14),
    dll("cupti64_13.dll", 13),
];

/// The profiling tools interface. On Windows, older releases date its file's name, as in
/// `cupti64_2024.3.2.dll`: name that file.
// SAFETY: these are NVIDIA's names for the library.
pub static CUPTI: Library = unsafe {
    Library::new("cupti", CUPTI_FILES).with_companions(&[LibraryFile::linux("libnvperf_host.so")])
}
.with_title("CUPTI")
.with_identity(&["cuptiGetVersion"])
.with_version(cupti_version)
.with_examined_major(EXAMINED)
.with_wheel_directory("nvidia/cuda_cupti/lib")
.with_toolkit_directory("extras/CUPTI")
.with_packages("nvidia-cuda-cupti-cu12", "nvidia-cuda-cupti")
.with_driver();

/// Until CUDA 13 the version is a serial number, which says no more than the file's name.
fn cupti_version(exports: &Exports) -> Option<InstalledVersion> {
    // SAFETY: it takes one pointer to a 32-bit integer.
    let encoded =
        unsafe { exports.query("cuptiGetVersion") }.filter(|encoded| *encoded >= 130_000)?;
    Some(InstalledVersion::cuda(Version::new(encoded / 10_000, encoded % 10_000 / 100)))
}

const NVTX_FILES: &[LibraryFile] = &[
    LibraryFile::linux("libnvtx3interop.so.1"),
    LibraryFile::linux("libnvToolsExt.so.1"),
    LibraryFile::windows("nvtx3interop.dll"),
    LibraryFile::windows("nvToolsExt64_1.dll"),
];

/// Annotations for profilers. It has no version, so its symbols decide.
// SAFETY: these are NVIDIA's names for the library.
pub static NVTX: Library = unsafe { Library::new("nvtx", NVTX_FILES) }
    .with_title("NVTX")
    .with_identity(&["nvtxRangePushA"])
    .with_wheel_directory("nvidia/nvtx/lib")
    .with_packages("nvidia-nvtx-cu12", "nvidia-nvtx");
