//! The driver, NVML and the runtime.

use std::ffi::{CStr, c_char, c_int, c_uint};

use super::{EXAMINED, between, dll, so};
use crate::library::Stub;
use crate::version::digits;
use crate::{Exports, InstalledVersion, Library, LibraryFile, Version, VersionRange};

/// The CUDA driver API.
// SAFETY: these are NVIDIA's names for the files.
pub static DRIVER: Library = unsafe {
    Library::new(
        "driver",
        &[LibraryFile::linux("libcuda.so.1"), LibraryFile::windows("nvcuda.dll")],
    )
    .with_companions(&[LibraryFile::linux("libnvidia-ptxjitcompiler.so.1")])
}
.with_title("the CUDA driver")
.with_identity(&["cuDriverGetVersion", "cuInit"])
.with_version(driver_version)
.system(Stub::Answers(is_driver_stub));

fn driver_version(exports: &Exports) -> Option<InstalledVersion> {
    // SAFETY: it takes one `int *`, and needs no `cuInit`.
    let encoded = unsafe { exports.query("cuDriverGetVersion") }?;
    Some(InstalledVersion::cuda(Version::from_cuda(encoded)))
}

fn is_driver_stub(exports: &Exports) -> bool {
    const CUDA_ERROR_STUB_LIBRARY: c_int = 34;
    // SAFETY: that is its signature, and it needs no `cuInit`.
    unsafe {
        let query = exports.get::<unsafe extern "C" fn(*mut c_int) -> c_int>("cuDriverGetVersion");
        query.is_some_and(|query| query(&mut 0) == CUDA_ERROR_STUB_LIBRARY)
    }
}

/// The NVIDIA Management Library. Its CUDA release is that of the driver that it came with.
// SAFETY: these are NVIDIA's names for the library.
pub static NVML: Library = unsafe {
    Library::new(
        "nvml",
        &[LibraryFile::linux("libnvidia-ml.so.1"), LibraryFile::windows("nvml.dll")],
    )
}
.with_title("NVML")
.with_identity(&["nvmlInit_v2", "nvmlErrorString", "nvmlSystemGetNVMLVersion"])
.with_version(nvml_version)
.system(Stub::Contains("is a stub library"));

/// The driver branch that came with each CUDA release.
const BRANCHES: [(u32, (u32, u32)); 15] = [
    (515, (11, 7)),
    (520, (11, 8)),
    (525, (12, 0)),
    (530, (12, 1)),
    (535, (12, 2)),
    (545, (12, 3)),
    (550, (12, 4)),
    (555, (12, 5)),
    (560, (12, 6)),
    (565, (12, 7)),
    (570, (12, 8)),
    (575, (12, 9)),
    (580, (13, 0)),
    (590, (13, 1)),
    (595, (13, 2)),
];

/// The only version that NVML gives before `nvmlInit` is text: the CUDA major, then the driver's.
fn nvml_version(exports: &Exports) -> Option<InstalledVersion> {
    let mut buffer = [0_u8; 81];
    // SAFETY: that is its signature, and the buffer is longer than the length that it is given.
    let status = unsafe {
        let query: unsafe extern "C" fn(*mut c_char, c_uint) -> c_int =
            exports.get("nvmlSystemGetNVMLVersion")?;
        query(buffer.as_mut_ptr().cast(), 80)
    };
    let text = CStr::from_bytes_until_nul(&buffer).ok().filter(|_| status == 0)?.to_str().ok()?;
    let (major, driver) = text.split_once('.')?;
    let release = nvml_release(digits(major)?, digits(driver.split('.').next()?)?);
    Some(InstalledVersion::cuda(release).with_label(driver))
}

fn nvml_release(major: u32, branch: u32) -> VersionRange {
    let first = BRANCHES
        .iter()
        .rfind(|(known, _)| *known <= branch)
        .map_or((0, 0), |(_, release)| *release);
    let last = BRANCHES
        .iter()
        .find(|(known, _)| *known >= branch)
        .map_or((major, u32::MAX), |(_, release)| *release);
    let whole_major = VersionRange::majors(major, major);
    between(first, last).intersect(whole_major).unwrap_or(whole_major)
}

const CUDART_FILES: &[LibraryFile] = &[
    so("libcudart.so.14", 14),
    so("libcudart.so.13", 13),
    so("libcudart.so.12", 12),
    so("libcudart.so.11.0", 11),
    dll("cudart64_14.dll", 14),
    dll("cudart64_13.dll", 13),
    dll("cudart64_12.dll", 12),
    dll("cudart64_110.dll", 11),
];

/// The CUDA runtime API.
// SAFETY: these are NVIDIA's names for the library.
pub static CUDART: Library = unsafe { Library::new("cudart", CUDART_FILES) }
    .with_title("the CUDA runtime")
    .with_identity(&["cudaRuntimeGetVersion"])
    .with_version(cudart_version)
    .with_examined_major(EXAMINED)
    .with_wheel_directory("nvidia/cuda_runtime/lib")
    .with_packages("nvidia-cuda-runtime-cu12", "nvidia-cuda-runtime")
    .with_driver();

fn cudart_version(exports: &Exports) -> Option<InstalledVersion> {
    // Before CUDA 12, which dropped texture references, asking for the version initialises the GPU.
    if exports.has("cudaBindTexture") {
        let is_11_8 = exports.has("cudaLaunchKernelExC");
        return Some(InstalledVersion::cuda(if is_11_8 {
            between((11, 8), (11, 8))
        } else {
            between((0, 0), (11, 7))
        }));
    }
    // SAFETY: it takes one `int *`.
    let encoded = unsafe { exports.query("cudaRuntimeGetVersion") }?;
    Some(InstalledVersion::cuda(Version::from_cuda(encoded)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_branch_gives_a_release_or_a_range() {
        let release = |major, branch| nvml_release(major, branch).to_string();
        assert_eq!(release(12, 535), "12.2");
        assert_eq!(release(13, 580), "13.0");
        assert_eq!(release(12, 540), "12.2 to 12.3");
        assert_eq!(release(11, 470), "11.0 to 11.7");
        assert_eq!(release(13, 610), "13.2 to 13.x");
        assert_eq!(release(14, 700), "14.x");
        assert_eq!(release(12, 700), "12.x");
    }
}
