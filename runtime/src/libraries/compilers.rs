//! NVRTC, nvJitLink, NVVM and nvFatbin.

use super::{EXAMINED, dll, so};
use crate::{Exports, InstalledVersion, Library, LibraryFile, Version, VersionRange};

const NVRTC_FILES: &[LibraryFile] = &[
    so("libnvrtc.so.14", 14),
    so("libnvrtc.so.13", 13),
    so("libnvrtc.so.12", 12),
    so("libnvrtc.so.11.2", 11),
    dll("nvrtc64_140_0.dll", 14),
    dll("nvrtc64_130_0.dll", 13),
    dll("nvrtc64_120_0.dll", 12),
    dll("nvrtc64_112_0.dll", 11),
];

/// Some releases cannot find this file by themselves, although it is beside them.
const NVRTC_BUILTINS: &[LibraryFile] = &[
    LibraryFile::linux("libnvrtc-builtins.so.{major}.{minor}"),
    LibraryFile::windows("nvrtc-builtins64_{major}{minor}.dll"),
];

/// The run-time compiler for CUDA C++.
// SAFETY: these are NVIDIA's names for the files, and `nvrtcVersion` takes two `int *`.
pub static NVRTC: Library = unsafe {
    Library::new("nvrtc", NVRTC_FILES)
        .with_companions(NVRTC_BUILTINS)
        .with_version(|exports| exports.query_version("nvrtcVersion").map(InstalledVersion::cuda))
}
.with_title("NVRTC")
.with_identity(&["nvrtcVersion", "nvrtcCreateProgram"])
.with_examined_major(EXAMINED)
.with_wheel_directory("nvidia/cuda_nvrtc/lib")
.with_packages("nvidia-cuda-nvrtc-cu12", "nvidia-cuda-nvrtc");

const NVJITLINK_FILES: &[LibraryFile] = &[
    so("libnvJitLink.so.14", 14),
    so("libnvJitLink.so.13", 13),
    so("libnvJitLink.so.12", 12),
    dll("nvJitLink_140_0.dll", 14),
    dll("nvJitLink_130_0.dll", 13),
    dll("nvJitLink_120_0.dll", 12),
];

/// The run-time linker for device code.
// SAFETY: these are NVIDIA's names for the library.
pub static NVJITLINK: Library = unsafe { Library::new("nvjitlink", NVJITLINK_FILES) }
    .with_title("nvJitLink")
    .with_identity(&["nvJitLinkCreate", "__nvJitLinkCreate_12_0", "nvJitLinkVersion"])
    .with_version(nvjitlink_version)
    .with_examined_major(EXAMINED)
    .with_wheel_directory("nvidia/nvjitlink/lib")
    .with_packages("nvidia-nvjitlink-cu12", "nvidia-nvjitlink");

/// The version function came with 12.3. Until then, each minor added a suffix to every name.
fn nvjitlink_version(exports: &Exports) -> Option<InstalledVersion> {
    // SAFETY: it takes two pointers to 32-bit integers.
    let version = unsafe { exports.query_version("nvJitLinkVersion") }.or_else(|| {
        let minor = (0..=2).rfind(|minor| exports.has(&format!("__nvJitLinkCreate_12_{minor}")))?;
        (!exports.has("nvJitLinkVersion")).then_some(Version::new(12, minor))
    });
    version.map(InstalledVersion::cuda)
}

/// The wheels of CUDA 11 and 12 have only the unnumbered name.
const NVVM_FILES: &[LibraryFile] = &[
    LibraryFile::linux("libnvvm.so.4"),
    LibraryFile::linux("libnvvm.so"),
    LibraryFile::windows("nvvm64_40_0.dll"),
];

/// The compiler for NVVM IR.
// SAFETY: these are NVIDIA's names for the library.
pub static NVVM: Library = unsafe { Library::new("nvvm", NVVM_FILES) }
    .with_title("NVVM")
    .with_identity(&["nvvmVersion"])
    .with_version(nvvm_version)
    .with_wheel_directory("nvidia/cuda_nvcc/nvvm/lib64")
    .with_toolkit_directory("nvvm")
    .with_packages("nvidia-cuda-nvcc-cu12", "nvidia-nvvm");

/// NVVM numbers itself 1.x in CUDA 11, and 2.0 in every release since.
fn nvvm_version(exports: &Exports) -> Option<InstalledVersion> {
    // SAFETY: it takes two `int *`.
    let own = unsafe { exports.query_version("nvvmVersion") }?;
    let release = match own.major {
        ..=1 => VersionRange::at_most(Version::new(11, 8)),
        _ => VersionRange::at_least(Version::new(12, 0)),
    };
    Some(InstalledVersion::cuda(release).with_label(own))
}

const NVFATBIN_FILES: &[LibraryFile] = &[
    so("libnvfatbin.so.14", 14),
    so("libnvfatbin.so.13", 13),
    so("libnvfatbin.so.12", 12),
    dll("nvfatbin_140_0.dll", 14),
    dll("nvfatbin_130_0.dll", 13),
    dll("nvfatbin_120_0.dll", 12),
];

/// The packer of fat binaries.
// SAFETY: these are NVIDIA's names, and `nvFatbinVersion` takes two pointers to 32-bit integers.
pub static NVFATBIN: Library = unsafe {
    Library::new("nvfatbin", NVFATBIN_FILES).with_version(|exports| {
        exports.query_version("nvFatbinVersion").map(InstalledVersion::cuda)
    })
}
.with_title("nvFatbin")
.with_identity(&["nvFatbinVersion"])
.with_examined_major(EXAMINED)
.with_wheel_directory("nvidia/nvfatbin/lib")
.with_packages("nvidia-nvfatbin-cu12", "nvidia-nvfatbin");
