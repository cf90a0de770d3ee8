//! What a program and its user can say about the search.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, chown};
use std::{env, ptr};

use cuda_api::libraries::{CUDART, NVRTC};
use cuda_api::nvrtc::nvrtcVersion;
use cuda_api::search::Origin;
use cuda_api::{ErrorKind, Function, Search};
use cuda_api_tests::Case;

use crate::fakes::*;

const MINE: &str = "mine/libnvrtc.so.12";

/// A machine with CUDA, and a copy in `mine` that no search would find.
fn machine() -> Case {
    Case::new()
        .fake("libnvrtc.so.12", &nvrtc(12, 0))
        .prepare(|root| drop(root.fake(MINE, &nvrtc(12, 4))))
}

fn directory(search: Search, directory: &str) -> Search {
    // SAFETY: every directory below the root holds only fakes.
    unsafe { search.directory(directory) }
}

fn set_file(file: &str) -> cuda_api::Result<()> {
    // SAFETY: as above.
    unsafe { NVRTC.set_file(file) }
}

#[test]
fn a_file_named_in_code_outranks_the_variable_and_may_have_any_name() {
    machine().path("CUDA_API_LIB_NVRTC", "loader-path/libnvrtc.so.12").run(|root| {
        fs::rename(MINE, "compiler.bin").unwrap();
        set_file("compiler.bin").unwrap();
        env::set_current_dir("mine").unwrap();
        assert_found(&NVRTC, root.path("compiler.bin"), Origin::NamedFile);
    });
}

#[test]
fn an_unusable_named_file_is_the_error() {
    machine().path("CUDA_API_LIB_NVRTC", "missing.so").run(|root| {
        let error = NVRTC.load().unwrap_err();
        let path = root.path("missing.so");
        assert_eq!(error.kind(), ErrorKind::LibraryNotFound);
        assert_eq!(
            error.to_string(),
            format!("CUDA_API_LIB_NVRTC names {} as NVRTC: not there", path.display())
        );

        set_file("mine").unwrap();
        let path = root.path("mine");
        let expected = format!("the program names {} as NVRTC: not a regular file", path.display());
        assert_eq!(NVRTC.load().unwrap_err().to_string(), expected);
    });
}

#[test]
fn named_directories_come_first_and_a_librarys_own_before_those_for_all() {
    machine().path("CUDA_API_PATH", "loader-path").run(|root| {
        directory(directory(Search::of(&NVRTC), "one"), "two").apply().unwrap();
        directory(Search::all(), "mine").apply().unwrap();
        assert_found(&NVRTC, root.path(MINE), Origin::NamedDirectory);
        let tried: Vec<_> =
            NVRTC.load().unwrap().attempts().iter().map(|attempt| attempt.path()).collect();
        assert_eq!(tried, [root.path("one"), root.path("two")]);
    });
}

#[test]
fn a_change_after_loading_is_an_error_and_changes_nothing() {
    machine().fake("libcudart.so.12", &cudart(12)).run(|root| {
        let loaded = NVRTC.load().unwrap();
        let path = root.library("libnvrtc.so.12");
        for change in [
            set_file(MINE),
            Search::of(&NVRTC).major(13).apply(),
            directory(Search::of(&NVRTC), "mine").apply(),
            Search::all().exclusive().apply(),
        ] {
            let error = change.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidArgument);
            let expected = format!(
                "too late to change the search: NVRTC is already loaded from {}",
                path.display()
            );
            assert_eq!(error.to_string(), expected);
        }
        assert!(ptr::eq(loaded, NVRTC.retry().unwrap()));
        Search::of(&CUDART).major(12).apply().unwrap();
        CUDART.load().unwrap();
    });
}

#[test]
fn a_senseless_change_is_refused() {
    machine().run(|_| {
        for change in
            [set_file(""), directory(Search::all(), "").apply(), Search::all().major(12040).apply()]
        {
            assert_eq!(change.unwrap_err().kind(), ErrorKind::InvalidArgument);
        }
        NVRTC.load().unwrap();
    });
}

#[test]
fn a_failure_is_remembered_until_a_retry_or_a_change() {
    let bare = || Case::new().prepare(|root| drop(root.fake(MINE, &nvrtc(12, 4))));
    bare().run(|root| {
        assert!(!nvrtcVersion::is_available());
        fs::rename(MINE, root.library("libnvrtc.so.12")).unwrap();
        assert!(!nvrtcVersion::is_available());
        NVRTC.retry().unwrap();
        assert!(nvrtcVersion::is_available());
    });
    bare().run(|_| {
        assert!(!nvrtcVersion::is_available());
        directory(Search::all(), "mine").apply().unwrap();
        assert!(nvrtcVersion::is_available());
    });
}

#[test]
fn an_exclusive_search_ignores_the_machine_and_the_environment() {
    machine().path("CUDA_API_LIB_NVRTC", MINE).env("CUDA_API_VERSION", "junk").run(|root| {
        open(root.library("libnvrtc.so.12"));
        directory(Search::all(), "empty").exclusive().apply().unwrap();
        assert_eq!(
            NVRTC.load().unwrap_err().to_string(),
            "NVRTC was not found in the one place searched; this program searches only the places that it names"
        );
        directory(Search::all(), "mine").apply().unwrap();
        assert_found(&NVRTC, root.path(MINE), Origin::NamedDirectory);
    });
}

#[test]
fn a_malformed_variable_is_named() {
    let malformed: [(&str, &[u8]); 10] = [
        ("CUDA_API_VERSION", b"twelve"),
        ("CUDA_API_VERSION", b"12.4"),
        ("CUDA_API_VERSION", b"12040"),
        ("CUDA_API_VERSION", b"+12"),
        ("CUDA_API_VERSION", b"99999999999999999999"),
        ("CUDA_API_VERSION", b"\xff"),
        ("CUDA_API_ALLOW_UNEXAMINED", b"yes"),
        ("CUDA_API_PATH", b"mine"),
        ("CUDA_API_PATH", b"/fine:~/cuda"),
        ("CUDA_API_LIB_NVRTC", b"libnvrtc.so.12"),
    ];
    for (name, value) in malformed {
        Case::new().env(name, OsStr::from_bytes(value)).run_silently(|_| {
            let error = NVRTC.load().unwrap_err();
            assert!(error.kind() == ErrorKind::InvalidArgument && !error.is_unavailable());
            assert!(error.to_string().starts_with(&format!("{name} has \"")), "{error}");
        });
    }
}

#[test]
fn an_empty_variable_or_entry_counts_as_unset() {
    machine()
        .env("CUDA_API_LIB_NVRTC", "")
        .env("CUDA_API_VERSION", "")
        .env("CUDA_API_PATH", "::")
        .run(|root| assert_found(&NVRTC, root.library("libnvrtc.so.12"), Origin::LibraryPath));
}

#[test]
#[ignore = "needs root, and a temporary directory that allows setuid"]
fn a_setuid_program_ignores_the_environment_and_its_own_directory() {
    machine()
        .started_from("mine/program")
        .path("CUDA_API_LIB_NVRTC", MINE)
        .path("CUDA_API_PATH", "mine")
        .path("CUDA_HOME", "home")
        .env("CUDA_API_VERSION", "13")
        .prepare(|root| {
            root.fake("home/lib64/libnvrtc.so.12", &nvrtc(12, 6));
            root.fake("usr/local/cuda/lib64/libnvrtc.so.12", &nvrtc(12, 8));
            chown(root.path("mine/program"), Some(65534), None).unwrap();
            fs::set_permissions(root.path("mine/program"), Permissions::from_mode(0o4755)).unwrap();
            chown(root.path(""), Some(65534), None).unwrap();
        })
        .run(|root| {
            assert!(env::var_os("CUDA_API_LIB_NVRTC").is_some());
            assert_found(
                &NVRTC,
                root.path("usr/local/cuda/lib64/libnvrtc.so.12"),
                Origin::UsualPlace,
            );
        });
}
