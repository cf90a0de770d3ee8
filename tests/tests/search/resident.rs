//! A copy that is already in the process is reused, however it got there.

use std::{env, fs};

use cuda_api::libraries::NVRTC;
use cuda_api::search::Origin;
use cuda_api_tests::Case;

use crate::fakes::*;

const THEIRS: &str = "theirs/libnvrtc.so.12";

/// One copy on the search path, which must stay untouched, and another that no search would find.
fn two_copies() -> Case {
    Case::new()
        .path("CUDA_API_PATH", "ours")
        .prepare(|root| drop(root.fake("ours/libnvrtc.so.13", &(nvrtc(13, 0) + TELLTALE))))
        .prepare(|root| {
            drop(root.fake(THEIRS, &(nvrtc(12, 4) + "int count() { static int n; return ++n; }")))
        })
}

#[test]
fn one_that_the_program_opened_is_reused_and_outlives_its_handle() {
    two_copies().run_silently(|root| {
        let handle = open(root.path(THEIRS));
        assert_found(&NVRTC, root.path(THEIRS), Origin::Resident);
        assert_eq!(call(&NVRTC, "count"), 1);
        // SAFETY: the handle is open, and is not used again.
        assert_eq!(unsafe { dlclose(handle) }, 0);
        assert_eq!(call(&NVRTC, "count"), 2);
        assert!(!root.path("loaded").exists());
    });
}

#[test]
fn one_that_was_linked_at_start_up_is_reused() {
    two_copies()
        .prepare(|root| {
            let flags = "-Wl,--no-as-needed,-rpath,$ORIGIN".as_ref();
            root.fake_with("theirs/libframework.so", "", &[flags, root.path(THEIRS).as_ref()]);
        })
        .path("LD_PRELOAD", "theirs/libframework.so")
        .run(|root| assert_found(&NVRTC, root.path(THEIRS), Origin::Resident));
}

#[test]
fn its_soname_identifies_it_even_when_its_file_is_gone() {
    two_copies().run(|root| {
        fs::rename(THEIRS, "renamed.so").unwrap();
        open(root.path("renamed.so"));
        fs::remove_file("renamed.so").unwrap();
        assert_found(&NVRTC, root.path("renamed.so"), Origin::Resident);
    });
}

#[test]
fn one_that_was_opened_by_a_relative_path_survives_a_change_of_directory() {
    two_copies().run(|_| {
        open(THEIRS);
        env::set_current_dir("ours").unwrap();
        assert_eq!(call(&NVRTC, "count"), 1);
    });
}

#[test]
fn a_similar_name_is_not_the_library() {
    let similar = ["libnvrtc-672ee683.so.12", "libnvrtc.so.120", "libnvrtc.alt.so.12"];
    let case = similar.iter().fold(two_copies(), |case, name| case.fake(name, &nvrtc(12, 0)));
    case.run(|root| {
        for name in similar {
            open(root.library(name));
        }
        assert_found(&NVRTC, root.path("ours/libnvrtc.so.13"), Origin::PathVariable);
    });
}

#[test]
fn a_pin_or_a_named_file_outranks_it() {
    let ours = "ours/libnvrtc.so.13";
    let check = |case: Case, origin| {
        case.run(|root| {
            open(root.path(THEIRS));
            assert_found(&NVRTC, root.path(ours), origin);
        })
    };
    check(two_copies().env("CUDA_API_VERSION", "13"), Origin::PathVariable);
    check(two_copies().path("CUDA_API_LIB_NVRTC", ours), Origin::FileVariable);
}
