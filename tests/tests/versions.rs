//! Version gates and the choice of symbol.

use std::ffi::{c_int, c_uint};

use cuda_api::cufile::CUfileError;
use cuda_api::driver::{CUresult, CUstream, cuMemAlloc_v2};
use cuda_api::{
    ErrorKind, Function, InstalledVersion, Library, LibraryFile, c_enum, cuda_api, impl_status,
};
use cuda_api_tests::Case;

#[rustfmt::skip]
#[cuda_api(lib="cufile", status=CUfileError, min_version="12.2")]
unsafe extern "C" fn cuFileStreamRegister(stream: CUstream, flags: c_uint) -> CUfileError;

#[cuda_api(lib = "cufile", status = CUfileError)]
unsafe extern "C" {
    #[cuda_api(min_version = "12.2")]
    #[link_name = "cuFileDriverOpen"]
    fn since_12_2() -> CUfileError;
    #[cuda_api(min_version = "12.10")]
    #[link_name = "cuFileDriverOpen"]
    fn since_12_10() -> CUfileError;
    #[cuda_api(max_version = "12")]
    #[link_name = "cuFileDriverOpen"]
    fn until_12() -> CUfileError;
    #[cuda_api(min_version = "12.3", gate = strict)]
    #[link_name = "cuFileDriverOpen"]
    fn strictly_12_3() -> CUfileError;
}

fn refusal<F: Function>() -> Option<ErrorKind> {
    F::resolve().err().map(|error| error.kind())
}

const REFUSED: Option<ErrorKind> = Some(ErrorKind::UnsupportedVersion);

#[test]
fn cufile_without_a_version_function_is_dated_by_its_symbols() {
    Case::new().fake("libcufile.so.0", "int cuFileDriverOpen;").run(|root| {
        assert_eq!((refusal::<since_12_2>(), refusal::<until_12>()), (REFUSED, None));
        // SAFETY: the gate refuses the call.
        let error = unsafe { cuFileStreamRegister(std::ptr::null_mut(), 0) }.unwrap_err();
        let expected = format!(
            "cuFileStreamRegister needs CUDA 12.2 or later, but {} is older",
            root.library("libcufile.so.0").display()
        );
        assert_eq!(
            (error.to_string(), format!("{error:#}")),
            (expected.clone(), expected + " (CUDA 12.1 or earlier)")
        );
        assert!(error.is_unavailable());
    });
    Case::new().fake("libcufile.so.0", "int cuFileDriverOpen, cuFileReadAsync;").run(|_| {
        assert_eq!((refusal::<since_12_2>(), refusal::<strictly_12_3>()), (None, REFUSED));
    });
}

#[test]
#[ignore = "needs conda packages"]
fn real_cufile_1_6_1_7_and_1_9() {
    for (release, verdict) in [("12.1", REFUSED), ("12.2", None), ("12.4", None)] {
        Case::new().real("cufile", release).run(|_| {
            assert_eq!([refusal::<since_12_2>(), refusal::<cuFileStreamRegister>()], [verdict; 2]);
        });
    }
}

#[test]
fn versions_compare_as_numbers() {
    for (release, verdicts) in [("12.9", [None, REFUSED, None]), ("13.0", [None, None, REFUSED])] {
        Case::new().real("cufile", release).run(|_| {
            assert_eq!(
                [
                    refusal::<cuFileStreamRegister>(),
                    refusal::<since_12_10>(),
                    refusal::<until_12>()
                ],
                verdicts
            );
        });
    }
}

const DRIVER_12_8: &str = "
    int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
    int cuMemAlloc() { abort(); }
    int main_name() { return 1; }
    int first_alternative() { return 2; }
    int second_alternative() { return 3; }";

#[cuda_api(lib = "driver", status = none)]
unsafe extern "C" {
    #[cuda_api(min_version = "12.8")]
    safe fn lacking() -> c_int;
    #[cuda_api(alternatives("first_alternative"))]
    safe fn main_name() -> c_int;
    #[cuda_api(alternatives("lacking", "second_alternative", "first_alternative"))]
    safe fn renamed() -> c_int;
    #[cuda_api(min_version = "13.0", gate = advisory)]
    #[link_name = "main_name"]
    safe fn back_ported() -> c_int;
}

#[test]
fn a_missing_symbol_affects_that_function_alone() {
    Case::new().fake("libcuda.so.1", DRIVER_12_8).run(|root| {
        let error = lacking().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::SymbolNotFound);
        assert_eq!(
            error.to_string(),
            format!("lacking is not exported by {}", root.library("libcuda.so.1").display())
        );
        assert_eq!((main_name().unwrap(), back_ported().unwrap()), (1, 1));
    });
}

#[test]
fn only_declared_names_are_tried() {
    Case::new().fake("libcuda.so.1", DRIVER_12_8).run(|_| {
        // SAFETY: the output is valid.
        let error = unsafe { cuMemAlloc_v2(&mut 0, 1) }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::SymbolNotFound);
        assert_eq!(renamed().unwrap(), 3);
    });
}

#[test]
fn a_failed_search_is_not_repeated() {
    #[cuda_api(lib = "driver", status = CUresult)]
    unsafe extern "C" fn cuDriverGetVersion(#[out] version: *mut c_int) -> CUresult;

    Case::new().prepare(|root| drop(root.fake("later/libcuda.so.1", DRIVER_12_8))).run(|root| {
        assert!(!cuDriverGetVersion::is_available());
        std::fs::rename(root.path("later/libcuda.so.1"), root.library("libcuda.so.1")).unwrap();
        assert!(!cuDriverGetVersion::is_available());
        cuda_api::libraries::DRIVER.retry().unwrap();
        // SAFETY: it has no requirements.
        assert_eq!(unsafe { cuDriverGetVersion() }.unwrap(), 12080);
    });
}

// SAFETY: the test builds the only file of this name.
static ACME: Library = unsafe {
    Library::new("acme", &[LibraryFile::linux("libacme.so.2")])
        .with_version(|exports| exports.query_version("acmeVersion").map(InstalledVersion::own))
};

c_enum! {
    struct acmeStatus(c_int) { ACME_OK = 0, ACME_JAMMED = -4 }
}
impl_status!(acmeStatus);

#[cuda_api(lib = ACME, status = acmeStatus)]
unsafe extern "C" {
    #[cuda_api(min_version = "2.5")]
    safe fn acmeRun(status: c_int) -> acmeStatus;
    #[cuda_api(min_version = "2.6")]
    safe fn acmeFly() -> acmeStatus;
}

#[test]
fn a_users_library_is_gated_by_its_own_version() {
    let source = "int acmeVersion(int *a, int *b) { *a = 2; *b = 5; return 0; } int acmeRun(int s) { return s; }";
    Case::new()
        .prepare(|root| drop(root.fake("any/name", source)))
        .path("CUDA_API_LIB_ACME", "any/name")
        .run(|root| {
            acmeRun(0).unwrap();
            assert_eq!(acmeRun(-4).unwrap_err().to_string(), "acmeRun failed: ACME_JAMMED (-4)");
            assert_eq!(
                acmeFly().unwrap_err().to_string(),
                format!(
                    "acmeFly needs acme 2.6 or later, but {} is older",
                    root.path("any/name").display()
                )
            );
        });
}
