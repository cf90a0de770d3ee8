//! Declares part of nvJPEG, a library that `cuda-api` has never heard of.

use std::ffi::c_int;

use cuda_api::{Library, LibraryFile, c_enum, cuda_api, impl_status};

const FILES: &[LibraryFile] = &[
    LibraryFile::linux("libnvjpeg.so.13").cuda(13),
    LibraryFile::linux("libnvjpeg.so.12").cuda(12),
];

// SAFETY: these are NVIDIA's names for nvJPEG.
static NVJPEG: Library =
    unsafe { Library::new("nvjpeg", FILES) }.with_wheel_directory("nvidia/nvjpeg/lib");

c_enum! {
    struct nvjpegStatus_t(u32) { NVJPEG_STATUS_SUCCESS = 0, NVJPEG_STATUS_INVALID_PARAMETER = 2 }
}
impl_status!(nvjpegStatus_t);

c_enum! {
    struct libraryPropertyType(u32) { MAJOR_VERSION = 0, MINOR_VERSION = 1 }
}

#[cuda_api(lib = NVJPEG, status = nvjpegStatus_t)]
unsafe extern "C" {
    safe fn nvjpegGetProperty(
        property: libraryPropertyType,
        #[out] value: *mut c_int,
    ) -> nvjpegStatus_t;
}

fn main() -> cuda_api::Result<()> {
    let major = nvjpegGetProperty(libraryPropertyType::MAJOR_VERSION)?;
    let minor = nvjpegGetProperty(libraryPropertyType::MINOR_VERSION)?;
    println!("nvJPEG {major}.{minor}, from {}", NVJPEG.load()?.path().display());
    if let Err(error) = nvjpegGetProperty(libraryPropertyType(99)) {
        println!("{error}");
    }
    Ok(())
}
