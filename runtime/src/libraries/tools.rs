//! CUPTI and NVTX, which serve profilers.

use super::{EXAMINED, between, dll, so};
use crate::{Exports, InstalledVersion, Library, LibraryFile, Version, VersionRange};

const CUPTI_FILES: &[LibraryFile] = &[
    so("libcupti.so.14", 14),
    so("libcupti.so.13", 13),
    so("libcupti.so.12", 12),
    so("libcupti.so.11.8", 11),
    dll("cupti64_14.dll", 14),
    dll("cupti64_13.dll", 13),
    dll("cupti64_2026.3.1.dll", 13),
    dll("cupti64_2026.2.1.dll", 13),
    dll("cupti64_2026.1.2.dll", 13),
    dll("cupti64_2025.4.1.dll", 13),
    dll("cupti64_2025.3.1.dll", 13),
    dll("cupti64_2025.2.1.dll", 12),
    dll("cupti64_2025.1.1.dll", 12),
    dll("cupti64_2024.3.2.dll", 12),
    dll("cupti64_2024.2.1.dll", 12),
    dll("cupti64_2024.1.1.dll", 12),
    dll("cupti64_2023.3.1.dll", 12),
    dll("cupti64_2023.2.2.dll", 12),
    dll("cupti64_2023.1.1.dll", 12),
    dll("cupti64_2022.4.1.dll", 12),
    dll("cupti64_2022.3.0.dll", 11),
];

/// The profiling tools interface. On Windows, each update before CUDA 13.5 dates its file's name.
/// The search knows the last update of each release: name the file of any other.
// SAFETY: these are NVIDIA's names for the library.
pub static CUPTI: Library = unsafe {
    Library::new("cupti", CUPTI_FILES).with_companions(&[
        LibraryFile::linux("libnvperf_host.so"),
        LibraryFile::windows("nvperf_host.dll"),
    ])
}
.with_title("CUPTI")
.with_identity(&["cuptiGetVersion"])
.with_version(cupti_version)
.with_examined_major(EXAMINED)
.with_wheel_directory("nvidia/cuda_cupti/lib")
.with_toolkit_directory("extras/CUPTI")
.with_packages("nvidia-cuda-cupti-cu12", "nvidia-cuda-cupti")
.with_driver();

fn cupti_version(exports: &Exports) -> Option<InstalledVersion> {
    // SAFETY: it takes one pointer to a 32-bit integer.
    cupti_release(unsafe { exports.query("cuptiGetVersion") }?).map(InstalledVersion::cuda)
}

/// Until CUDA 13 the version is a serial number, which not every release raised.
fn cupti_release(encoded: u32) -> Option<VersionRange> {
    Some(match encoded {
        18 => between((11, 8), (12, 1)),
        19 => between((12, 0), (12, 1)),
        20..=27 => Version::new(12, encoded - 18).into(),
        28 => Version::new(12, 9).into(),
        130_000.. => Version::new(encoded / 10_000, encoded % 10_000 / 100).into(),
        _ => return None,
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cupti_versions_map_to_releases() {
        let release = |encoded| cupti_release(encoded).unwrap().to_string();
        let expected = ["11.8 to 12.1", "12.2", "12.6", "12.8", "12.9", "12.9", "13.0", "13.5"];
        assert_eq!([18, 20, 24, 26, 27, 28, 130_001, 130_501].map(release), expected);
        assert_eq!(cupti_release(29), None);
    }
}
