//! cuFile and NCCL, which move data and exist only on Linux.

use std::ffi::c_int;

use super::{EXAMINED, between};
use crate::{Exports, InstalledVersion, Library, LibraryFile, Version, VersionRange};

/// GPUDirect Storage.
// SAFETY: this is NVIDIA's name for the library.
pub static CUFILE: Library =
    unsafe { Library::new("cufile", &[LibraryFile::linux("libcufile.so.0")]) }
        .with_title("cuFile")
        .with_identity(&["cuFileDriverOpen", "cuFileRead", "cuFileGetVersion"])
        .with_version(cufile_version)
        .with_examined_major(EXAMINED)
        .with_wheel_directory("nvidia/cufile/lib")
        .with_packages("nvidia-cufile-cu12", "nvidia-cufile")
        .with_driver();

fn cufile_version(exports: &Exports) -> Option<InstalledVersion> {
    #[repr(C)]
    struct Status {
        own: c_int,
        cuda: c_int,
    }
    // SAFETY: that is its signature.
    let Some(query) =
        (unsafe { exports.get::<unsafe extern "C" fn(*mut c_int) -> Status>("cuFileGetVersion") })
    else {
        // The version function is in CUDA 12.4, and stream I/O in 12.2. 12.3 was not examined.
        let has_streams = exports.has("cuFileReadAsync") || exports.has("cuFileStreamRegister");
        return Some(InstalledVersion::cuda(if has_streams {
            between((12, 2), (12, 3))
        } else {
            between((0, 0), (12, 1))
        }));
    };
    let mut encoded: c_int = -1;
    // SAFETY: it writes one `int`, and does not open cuFile's driver.
    let status = unsafe { query(&raw mut encoded) };
    let own = Version::from_cuda(u32::try_from(encoded).ok().filter(|_| status.own == 0)?);
    Some(InstalledVersion::cuda(cufile_release(own)).with_label(own))
}

fn cufile_release(own: Version) -> VersionRange {
    match (own.major, own.minor) {
        (0, _) | (1, ..=3) => between((0, 0), (11, 7)),
        (1, 4) => Version::new(11, 8).into(),
        (1, minor @ 5..=14) => Version::new(12, minor - 5).into(),
        (1, minor @ 15..=20) => Version::new(13, minor - 15).into(),
        // Its numbering ran straight on from CUDA 12 into 13, so it may do so again.
        (1, _) => VersionRange::at_least(Version::new(13, 6)),
        _ => VersionRange::at_least(Version::new(EXAMINED + 1, 0)),
    }
}

/// Collective communication between GPUs. Its gates count its own releases.
// SAFETY: this is NVIDIA's name for the library.
pub static NCCL: Library = unsafe { Library::new("nccl", &[LibraryFile::linux("libnccl.so.2")]) }
    .with_title("NCCL")
    .with_identity(&["ncclGetVersion"])
    .with_version(nccl_version)
    .with_examined_major(2)
    .with_wheel_directory("nvidia/nccl/lib")
    .with_packages("nvidia-nccl-cu12", "nvidia-nccl-cu13")
    .with_driver();

fn nccl_version(exports: &Exports) -> Option<InstalledVersion> {
    // SAFETY: it takes one `int *`.
    let encoded = unsafe { exports.query("ncclGetVersion") }?;
    // The minor had one digit until 2.8.
    let unit = if encoded < 10_000 { 1000 } else { 10_000 };
    Some(InstalledVersion::own(Version::new(encoded / unit, encoded % unit / 100)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cufile_versions_map_to_releases() {
        let release = |encoded| cufile_release(Version::from_cuda(encoded)).to_string();
        let expected =
            ["11.8", "12.0", "12.4", "12.9", "13.0", "13.5", "13.6 or later", "14.0 or later"];
        assert_eq!([1040, 1050, 1090, 1140, 1150, 1200, 1210, 2000].map(release), expected);
    }
}
