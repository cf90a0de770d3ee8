//! The math and deep-learning libraries, which number themselves in their own ways.

use std::ffi::c_int;

use super::{EXAMINED, dll, so};
use crate::{Exports, InstalledVersion, Library, LibraryFile, Version, VersionRange};

/// A library's major, minor and patch level.
type Triple = [u8; 3];

/// The CUDA releases that the tables below describe.
const RELEASES: [(u8, u8); 16] = [
    (11, 8),
    (12, 0),
    (12, 1),
    (12, 2),
    (12, 3),
    (12, 4),
    (12, 5),
    (12, 6),
    (12, 8),
    (12, 9),
    (13, 0),
    (13, 1),
    (13, 2),
    (13, 3),
    (13, 4),
    (13, 5),
];

/// A library's version in the last update of each of [`RELEASES`].
type Table = [Triple; RELEASES.len()];

#[rustfmt::skip]
const CUBLAS_VERSIONS: Table = [
    [11, 11, 3], [12, 0, 2], [12, 1, 3], [12, 2, 5], [12, 3, 4], [12, 4, 5], [12, 5, 2], [12, 6, 4],
    [12, 8, 5], [12, 9, 2], [13, 1, 1], [13, 2, 2], [13, 4, 1], [13, 6, 0], [13, 8, 0], [13, 11, 0],
];
#[rustfmt::skip]
const CURAND_VERSIONS: Table = [
    [10, 3, 0], [10, 3, 1], [10, 3, 2], [10, 3, 3], [10, 3, 4], [10, 3, 5], [10, 3, 6], [10, 3, 7],
    [10, 3, 9], [10, 3, 10], [10, 4, 0], [10, 4, 1], [10, 4, 2], [10, 4, 3], [10, 4, 4], [10, 4, 5],
];
#[rustfmt::skip]
const CUFFT_VERSIONS: Table = [
    [10, 9, 0], [11, 0, 1], [11, 0, 2], [11, 0, 8], [11, 0, 12], [11, 2, 1], [11, 2, 3], [11, 3, 0],
    [11, 3, 3], [11, 4, 1], [12, 0, 0], [12, 1, 0], [12, 2, 0], [12, 3, 0], [12, 4, 0], [12, 5, 0],
];
#[rustfmt::skip]
const CUSPARSE_VERSIONS: Table = [
    [11, 7, 5], [12, 0, 1], [12, 1, 0], [12, 1, 2], [12, 2, 0], [12, 3, 1], [12, 4, 1], [12, 5, 4],
    [12, 5, 8], [12, 5, 10], [12, 6, 3], [12, 7, 3], [12, 7, 10], [12, 8, 2], [12, 8, 6], [12, 9, 8],
];
#[rustfmt::skip]
const CUSOLVER_VERSIONS: Table = [
    [11, 4, 1], [11, 4, 3], [11, 4, 5], [11, 5, 2], [11, 5, 4], [11, 6, 1], [11, 6, 2], [11, 7, 1],
    [11, 7, 3], [11, 7, 5], [12, 0, 4], [12, 0, 9], [12, 2, 0], [12, 2, 6], [12, 3, 5], [12, 4, 2],
];

/// Asks a `...GetProperty` function for the major, the minor and the patch level.
fn properties(exports: &Exports, function: &str) -> Option<Triple> {
    // SAFETY: every function that this file names takes a `libraryPropertyType` and an `int *`.
    let query: unsafe extern "C" fn(c_int, *mut c_int) -> c_int = unsafe { exports.get(function) }?;
    let property = |which: c_int| {
        let mut value: c_int = -1;
        // SAFETY: it writes one `int`.
        let status = unsafe { query(which, &raw mut value) };
        u8::try_from(value).ok().filter(|_| status == 0)
    };
    Some([property(0)?, property(1)?, property(2)?])
}

/// A version between two rows belongs to one of them, or to a release that lies between.
fn release(own: Triple, table: &[Triple]) -> VersionRange {
    let version = |row: usize| {
        RELEASES.get(row).map(|(major, minor)| Version::new((*major).into(), (*minor).into()))
    };
    let first = table.iter().rposition(|known| *known <= own).and_then(version);
    let last = table.iter().position(|known| *known >= own).and_then(version);
    VersionRange::between(
        first.unwrap_or(VersionRange::ANY.first),
        last.unwrap_or(VersionRange::ANY.last),
    )
}

fn toolkit_version(
    exports: &Exports,
    function: &str,
    table: &[Triple],
) -> Option<InstalledVersion> {
    let own @ [major, minor, patch] = properties(exports, function)?;
    Some(
        InstalledVersion::cuda(release(own, table))
            .with_label(format_args!("{major}.{minor}.{patch}")),
    )
}

const CUBLAS_FILES: &[LibraryFile] = &[
    so("libcublas.so.14", 14),
    so("libcublas.so.13", 13),
    so("libcublas.so.12", 12),
    so("libcublas.so.11", 11),
    dll("cublas64_14.dll", 14),
    dll("cublas64_13.dll", 13),
    dll("cublas64_12.dll", 12),
    dll("cublas64_11.dll", 11),
];

/// Dense linear algebra.
// SAFETY: these are NVIDIA's names for the library.
pub static CUBLAS: Library = unsafe { Library::new("cublas", CUBLAS_FILES) }
    .with_title("cuBLAS")
    .with_identity(&["cublasGetProperty", "cublasCreate_v2"])
    .with_version(|exports| toolkit_version(exports, "cublasGetProperty", &CUBLAS_VERSIONS))
    .with_examined_major(EXAMINED)
    .with_wheel_directory("nvidia/cublas/lib")
    .with_packages("nvidia-cublas-cu12", "nvidia-cublas")
    .with_driver();

const CUBLASLT_FILES: &[LibraryFile] = &[
    so("libcublasLt.so.14", 14),
    so("libcublasLt.so.13", 13),
    so("libcublasLt.so.12", 12),
    so("libcublasLt.so.11", 11),
    dll("cublasLt64_14.dll", 14),
    dll("cublasLt64_13.dll", 13),
    dll("cublasLt64_12.dll", 12),
    dll("cublasLt64_11.dll", 11),
];

/// Flexible matrix multiplication.
// SAFETY: these are NVIDIA's names for the library.
pub static CUBLASLT: Library = unsafe { Library::new("cublaslt", CUBLASLT_FILES) }
    .with_title("cuBLASLt")
    .with_identity(&["cublasLtGetProperty", "cublasLtCreate"])
    .with_version(|exports| toolkit_version(exports, "cublasLtGetProperty", &CUBLAS_VERSIONS))
    .with_examined_major(EXAMINED)
    .with_wheel_directory("nvidia/cublas/lib")
    .with_packages("nvidia-cublas-cu12", "nvidia-cublas")
    .with_driver();

/// Random numbers.
// SAFETY: these are NVIDIA's names for the library.
pub static CURAND: Library = unsafe {
    Library::new(
        "curand",
        &[LibraryFile::linux("libcurand.so.10"), LibraryFile::windows("curand64_10.dll")],
    )
}
.with_title("cuRAND")
.with_identity(&["curandGetProperty", "curandGetVersion"])
.with_version(|exports| toolkit_version(exports, "curandGetProperty", &CURAND_VERSIONS))
.with_wheel_directory("nvidia/curand/lib")
.with_packages("nvidia-curand-cu12", "nvidia-curand")
.with_driver();

/// cuFFT opens these by name, and needs them at least as new as it is.
const COMPILERS: &[LibraryFile] = &[
    LibraryFile::linux("libnvJitLink.so.{major}"),
    LibraryFile::windows("nvJitLink_{major}0_0.dll"),
    LibraryFile::linux("libnvrtc.so.{major}"),
    LibraryFile::windows("nvrtc64_{major}0_0.dll"),
];

/// cuSPARSE opens only nvJitLink.
const LINKER: &[LibraryFile] = COMPILERS.split_at(2).0;

const CUFFT_FILES: &[LibraryFile] = &[
    so("libcufft.so.13", 14),
    so("libcufft.so.12", 13),
    so("libcufft.so.11", 12),
    so("libcufft.so.10", 11),
    dll("cufft64_13.dll", 14),
    dll("cufft64_12.dll", 13),
    dll("cufft64_11.dll", 12),
    dll("cufft64_10.dll", 11),
];

/// Fourier transforms.
// SAFETY: these are NVIDIA's names for the library.
pub static CUFFT: Library =
    unsafe { Library::new("cufft", CUFFT_FILES).with_companions(COMPILERS) }
        .with_title("cuFFT")
        .with_identity(&["cufftGetProperty", "cufftGetVersion"])
        .with_version(|exports| toolkit_version(exports, "cufftGetProperty", &CUFFT_VERSIONS))
        .with_examined_major(EXAMINED)
        .with_wheel_directory("nvidia/cufft/lib")
        .with_packages("nvidia-cufft-cu12", "nvidia-cufft")
        .with_driver();

const CUSPARSE_FILES: &[LibraryFile] = &[
    LibraryFile::linux("libcusparse.so.12").cuda_range(VersionRange::at_least(Version::new(12, 0))),
    so("libcusparse.so.11", 11),
    LibraryFile::windows("cusparse64_12.dll")
        .cuda_range(VersionRange::at_least(Version::new(12, 0))),
    dll("cusparse64_11.dll", 11),
];

/// Sparse linear algebra.
// SAFETY: these are NVIDIA's names for the library.
pub static CUSPARSE: Library =
    unsafe { Library::new("cusparse", CUSPARSE_FILES).with_companions(LINKER) }
        .with_title("cuSPARSE")
        .with_identity(&["cusparseGetProperty", "cusparseCreate"])
        .with_version(|exports| toolkit_version(exports, "cusparseGetProperty", &CUSPARSE_VERSIONS))
        .with_wheel_directory("nvidia/cusparse/lib")
        .with_packages("nvidia-cusparse-cu12", "nvidia-cusparse")
        .with_driver();

const CUSOLVER_FILES: &[LibraryFile] = &[
    so("libcusolver.so.13", 14),
    so("libcusolver.so.12", 13),
    LibraryFile::linux("libcusolver.so.11").cuda_range(VersionRange::majors(11, 12)),
    dll("cusolver64_13.dll", 14),
    dll("cusolver64_12.dll", 13),
    LibraryFile::windows("cusolver64_11.dll").cuda_range(VersionRange::majors(11, 12)),
];

/// Dense and sparse solvers.
// SAFETY: these are NVIDIA's names for the library.
pub static CUSOLVER: Library = unsafe { Library::new("cusolver", CUSOLVER_FILES) }
    .with_title("cuSOLVER")
    .with_identity(&["cusolverGetProperty", "cusolverGetVersion"])
    .with_version(|exports| toolkit_version(exports, "cusolverGetProperty", &CUSOLVER_VERSIONS))
    .with_examined_major(EXAMINED)
    .with_wheel_directory("nvidia/cusolver/lib")
    .with_packages("nvidia-cusolver-cu12", "nvidia-cusolver")
    .with_driver();

const CUSOLVERMG_FILES: &[LibraryFile] = &[
    so("libcusolverMg.so.13", 14),
    so("libcusolverMg.so.12", 13),
    LibraryFile::linux("libcusolverMg.so.11").cuda_range(VersionRange::majors(11, 12)),
    dll("cusolverMg64_13.dll", 14),
    dll("cusolverMg64_12.dll", 13),
    LibraryFile::windows("cusolverMg64_11.dll").cuda_range(VersionRange::majors(11, 12)),
];

/// Dense solvers on several GPUs. It has no version function, so its file's name is all it tells.
// SAFETY: these are NVIDIA's names for the library.
pub static CUSOLVERMG: Library = unsafe { Library::new("cusolvermg", CUSOLVERMG_FILES) }
    .with_title("cuSOLVERMg")
    .with_identity(&["cusolverMgCreate"])
    .with_examined_major(EXAMINED)
    .with_wheel_directory("nvidia/cusolver/lib")
    .with_packages("nvidia-cusolver-cu12", "nvidia-cusolver")
    .with_driver();

/// The main file only forwards calls to these and to the graph library. All must be of its release.
const CUDNN_PARTS: &[LibraryFile] = &[
    LibraryFile::linux("libcudnn_ops.so.9"),
    LibraryFile::linux("libcudnn_cnn.so.9"),
    LibraryFile::linux("libcudnn_adv.so.9"),
    LibraryFile::linux("libcudnn_heuristic.so.9"),
    LibraryFile::linux("libcudnn_engines_precompiled.so.9"),
    LibraryFile::linux("libcudnn_engines_runtime_compiled.so.9"),
    LibraryFile::linux("libcudnn_engines_tensor_ir.so.9"),
    LibraryFile::linux("libcudnn_ext.so.9"),
    LibraryFile::windows("cudnn_ops64_9.dll"),
    LibraryFile::windows("cudnn_cnn64_9.dll"),
    LibraryFile::windows("cudnn_adv64_9.dll"),
    LibraryFile::windows("cudnn_heuristic64_9.dll"),
    LibraryFile::windows("cudnn_engines_precompiled64_9.dll"),
    LibraryFile::windows("cudnn_engines_runtime_compiled64_9.dll"),
    LibraryFile::windows("cudnn_engines_tensor_ir64_9.dll"),
    LibraryFile::windows("cudnn_ext64_9.dll"),
];

/// Deep neural networks. Its gates count its own releases.
// SAFETY: these are NVIDIA's names for the library.
pub static CUDNN: Library = unsafe {
    Library::new(
        "cudnn",
        &[LibraryFile::linux("libcudnn.so.9"), LibraryFile::windows("cudnn64_9.dll")],
    )
    .with_companions(CUDNN_PARTS)
}
.with_essentials(&[
    LibraryFile::linux("libcudnn_graph.so.9"),
    LibraryFile::windows("cudnn_graph64_9.dll"),
])
.with_title("cuDNN")
.with_identity(&["cudnnGetVersion"])
.with_version(|exports| own_version(exports, "cudnnGetVersion", "cudnnGetCudartVersion"))
.with_examined_major(9)
.with_wheel_directory("nvidia/cudnn/lib")
.with_packages("nvidia-cudnn-cu12", "nvidia-cudnn-cu13")
.with_driver();

/// Tensor algebra. Its gates count its own releases.
// SAFETY: these are NVIDIA's names for the library.
pub static CUTENSOR: Library = unsafe {
    Library::new(
        "cutensor",
        &[LibraryFile::linux("libcutensor.so.2"), LibraryFile::windows("cutensor.dll")],
    )
}
.with_title("cuTENSOR")
.with_identity(&["cutensorGetVersion"])
.with_version(|exports| own_version(exports, "cutensorGetVersion", "cutensorGetCudartVersion"))
.with_examined_major(2)
.with_wheel_directory("cutensor/lib")
.with_packages("cutensor-cu12", "cutensor-cu13")
.with_driver();

fn own_version(exports: &Exports, own: &str, cuda: &str) -> Option<InstalledVersion> {
    let call = |name: &str| {
        // SAFETY: the four functions that this file names take nothing and return a `size_t`.
        let value = unsafe { exports.get::<unsafe extern "C" fn() -> usize>(name)?() };
        u32::try_from(value).ok()
    };
    let encoded = call(own)?;
    // cuDNN's minor had one digit until version 8.
    let unit = if encoded < 10_000 { 1000 } else { 10_000 };
    let cuda =
        call(cuda).map_or(VersionRange::ANY, |cuda| VersionRange::majors(cuda / 1000, cuda / 1000));
    Some(InstalledVersion::own(Version::new(encoded / unit, encoded % unit / 100)).with_cuda(cuda))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_rise_so_that_each_row_is_one_release() {
        for table in
            [CUBLAS_VERSIONS, CURAND_VERSIONS, CUFFT_VERSIONS, CUSPARSE_VERSIONS, CUSOLVER_VERSIONS]
        {
            for (own, (major, minor)) in table.into_iter().zip(RELEASES) {
                assert_eq!(release(own, &table).to_string(), format!("{major}.{minor}"));
            }
        }
    }

    #[test]
    fn a_version_outside_the_table_gives_a_range() {
        let release = |own| release(own, &CUBLAS_VERSIONS).to_string();
        assert_eq!(release([12, 7, 0]), "12.6 to 12.8");
        assert_eq!(release([11, 4, 1]), "11.8 or earlier");
        assert_eq!(release([13, 12, 0]), "13.5 or later");
    }
}
