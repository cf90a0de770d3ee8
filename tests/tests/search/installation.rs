//! A library's dependencies and companions come from its own installation.

use std::path::{Path, PathBuf};

use cuda_api::libraries::{CUDART, CUSPARSE, DRIVER, NVJITLINK, NVRTC};
use cuda_api::search::{Origin, Rejection};
use cuda_api_tests::{Case, Root};

use crate::fakes::*;

fn linker(root: &Root, directory: &str, minor: u32) -> PathBuf {
    let source = versioned("nvJitLinkVersion", 12, minor)
        + &format!("int since_12_{minor}() {{ return {minor}; }}");
    root.fake(format!("{directory}/libnvJitLink.so.12"), &source)
}

/// A cuSPARSE that needs the nvJitLink of 12.4, and has no run path.
fn sparse(root: &Root, directory: &str, linker: &Path) -> PathBuf {
    let source = "int since_12_4(); int cusparseCreate() { return since_12_4(); }";
    root.fake_with(format!("{directory}/libcusparse.so.12"), source, &[linker.as_ref()])
}

fn wheel(component: &str) -> String {
    format!("{SITE}/nvidia/{component}/lib")
}

/// The wheels of 12.4, and an older nvJitLink on the loader's path.
fn wheels() -> Case {
    Case::new().path("VIRTUAL_ENV", "venv").prepare(|root| {
        linker(root, Root::LOADER_PATH, 3);
        sparse(root, &wheel("cusparse"), &linker(root, &wheel("nvjitlink"), 4));
    })
}

/// The file and the reason, if `library` was rejected for something that it needs.
fn unmet(rejection: Rejection) -> (PathBuf, Rejection) {
    match rejection {
        Rejection::Dependency { path, reason, .. } => (path, *reason),
        other => panic!("{other}"),
    }
}

#[test]
fn a_dependency_comes_from_the_neighbouring_wheel() {
    wheels().run_silently(|root| {
        assert_eq!(call(&CUSPARSE, "cusparseCreate"), 4);
        assert_found(
            &NVJITLINK,
            root.path(wheel("nvjitlink")).join("libnvJitLink.so.12"),
            Origin::Resident,
        );
    });
}

#[test]
fn an_older_resident_dependency_gives_an_error_that_names_both() {
    wheels().run_silently(|root| {
        open(root.library("libnvJitLink.so.12"));
        let message = CUSPARSE.load().unwrap_err().to_string();
        let both = format!(
            "needs {}/libnvJitLink.so.12, but {} is already loaded",
            root.path(wheel("nvjitlink")).display(),
            root.library("libnvJitLink.so.12").display()
        );
        assert!(message.contains(&both) && message.contains("since_12_4"), "{message}");
    });
}

#[test]
fn a_named_dependency_outranks_the_neighbour() {
    wheels()
        .prepare(|root| drop(linker(root, "mine", 4)))
        .path("CUDA_API_LIB_NVJITLINK", "mine/libnvJitLink.so.12")
        .run(|root| {
            assert_eq!(call(&CUSPARSE, "cusparseCreate"), 4);
            assert!(is_mapped("mine/libnvJitLink.so.12"));
            assert!(!is_mapped(root.path(wheel("nvjitlink")).join("libnvJitLink.so.12")));
        });
}

#[test]
fn a_link_leads_to_its_targets_installation() {
    Case::new()
        .prepare(|root| {
            linker(root, Root::LOADER_PATH, 3);
            let target = sparse(root, "kit/lib64", &linker(root, "kit/lib64", 4));
            link(root, "loader-path/libcusparse.so.12", target);
        })
        .run(|_| assert_eq!(call(&CUSPARSE, "cusparseCreate"), 4));
}

#[test]
fn a_dependency_that_is_not_beside_it_is_searched_for() {
    Case::new()
        .path("CUDA_HOME", "kit")
        .prepare(|root| drop(sparse(root, Root::LOADER_PATH, &linker(root, "kit/lib64", 4))))
        .run(|_| assert_eq!(call(&CUSPARSE, "cusparseCreate"), 4));
}

#[test]
fn a_missing_dependency_is_named() {
    Case::new()
        .prepare(|root| drop(sparse(root, Root::LOADER_PATH, &linker(root, "elsewhere", 4))))
        .run(|_| {
            let message = CUSPARSE.load().unwrap_err().to_string();
            assert!(
                message.contains("would not load: libnvJitLink.so.12: cannot open"),
                "{message}"
            );
        });
}

#[test]
fn a_damaged_dependency_rejects_the_installation_and_the_next_is_tried() {
    for expected in [Rejection::Truncated, Rejection::NotAFile] {
        let damaged = format!("{}/libnvJitLink.so.12", wheel("nvjitlink"));
        wheels()
            .path("CUDA_HOME", "kit")
            .prepare(|root| {
                sparse(root, "kit/lib64", &linker(root, "kit/lib64", 4));
                cut(&root.path(&damaged));
                if expected == Rejection::NotAFile {
                    std::fs::remove_file(root.path(&damaged)).unwrap();
                    pipe(&root.path(&damaged));
                }
            })
            .run_silently(|root| {
                assert_found(&CUSPARSE, root.path("kit/lib64/libcusparse.so.12"), Origin::CudaHome);
                let first = root.path(wheel("cusparse")).join("libcusparse.so.12");
                assert_eq!(
                    unmet(reason(&CUSPARSE, first)),
                    (root.path(&damaged), expected.clone())
                );
            });
    }
}

#[test]
fn a_damaged_file_that_the_loader_would_come_upon_is_kept_from_it() {
    Case::new()
        .path("CUDA_HOME", "kit")
        .prepare(|root| {
            let dependency = linker(root, Root::LOADER_PATH, 4);
            sparse(root, "kit/lib64", &dependency);
            cut(&dependency);
        })
        .run_silently(|root| {
            let found = unmet(reason(&CUSPARSE, root.path("kit/lib64/libcusparse.so.12")));
            assert_eq!(found, (root.library("libnvJitLink.so.12"), Rejection::Truncated));
        });
    // The runtime does not link to the driver, but would open it at its first call.
    Case::new()
        .fake("libcudart.so.12", &cudart(12))
        .prepare(|root| pipe(&root.library("libcuda.so.1")))
        .run(|root| {
            let found = unmet(reason(&CUDART, root.library("libcudart.so.12")));
            assert_eq!(found, (root.library("libcuda.so.1"), Rejection::NotAFile));
        });
}

#[test]
fn libraries_may_need_each_other() {
    Case::new()
        .path("CUDA_API_PATH", "app")
        .prepare(|root| {
            let needing = |other: &Path, name: &str, source: &str| {
                let flags = "-Wl,--no-as-needed,-rpath,$ORIGIN".as_ref();
                root.fake_with(format!("app/{name}"), source, &[flags, other.as_ref()])
            };
            let helper = needing(&root.fake("libnvrtc.so.12", ""), "libhelper.so.1", "");
            needing(&helper, "libnvrtc.so.12", &nvrtc(12, 4));
        })
        .run(|root| assert_found(&NVRTC, root.path("app/libnvrtc.so.12"), Origin::PathVariable));
}

/// A library that opens `companion` by name, and returns what it says.
fn opening(companion: &str) -> String {
    format!(
        "#include <dlfcn.h>
        int ask(void) {{ return *(int *)dlsym(dlopen(\"{companion}\", RTLD_NOW), \"answer\"); }}"
    )
}

#[test]
fn a_companion_comes_from_beside_its_library() {
    for (library, file, source, companion) in [
        (&NVRTC, "libnvrtc.so.12", nvrtc(12, 4), "libnvrtc-builtins.so.12.4"),
        (&DRIVER, "libcuda.so.1", driver(13), "libnvidia-ptxjitcompiler.so.1"),
        (&CUSPARSE, "libcusparse.so.12", "int cusparseCreate;\n".into(), "libnvJitLink.so.12"),
    ] {
        Case::new()
            .path("CUDA_API_PATH", "app")
            .fake(companion, "int answer = 1;")
            .prepare(|root| {
                root.fake(format!("app/{file}"), &(source + &opening(companion)));
                root.fake(format!("app/{companion}"), "int answer = 2;");
            })
            .run(|_| assert_eq!(call(library, "ask"), 2));
    }
}

#[test]
fn a_companion_that_its_library_would_find_is_checked_and_left_to_it() {
    const BUILTINS: &str = "libnvrtc-builtins.so.12.4";
    let beside = format!("app/{BUILTINS}");
    let machine = || {
        Case::new().path("CUDA_API_PATH", "app").prepare(|root| {
            let run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN".as_ref();
            root.fake_with("app/libnvrtc.so.12", &(nvrtc(12, 4) + &opening(BUILTINS)), &[run_path]);
            root.fake(&beside, "int answer = 2;");
        })
    };
    machine().run(|_| {
        assert!(NVRTC.load().is_ok() && !is_mapped(&beside));
        assert_eq!(call(&NVRTC, "ask"), 2);
    });
    // The loader's path outranks a run path.
    machine().fake(BUILTINS, "int answer = 1;").run(|_| assert_eq!(call(&NVRTC, "ask"), 2));
    machine().prepare(|root| cut(&root.path(&beside))).run(|root| {
        let found = unmet(reason(&NVRTC, root.path("app/libnvrtc.so.12")));
        assert_eq!(found, (root.path(&beside), Rejection::Truncated));
    });
}

#[test]
fn a_damaged_companion_rejects_the_installation_which_is_closed_again() {
    Case::new()
        .path("CUDA_API_PATH", "app")
        .fake("libnvrtc.so.12", &nvrtc(12, 6))
        .prepare(|root| {
            root.fake("app/libnvrtc.so.12", &nvrtc(12, 4));
            cut(&root.fake("app/libnvrtc-builtins.so.12.4", ""));
        })
        .run_silently(|root| {
            assert_found(&NVRTC, root.library("libnvrtc.so.12"), Origin::LibraryPath);
            let found = unmet(reason(&NVRTC, root.path("app/libnvrtc.so.12")));
            assert_eq!(found, (root.path("app/libnvrtc-builtins.so.12.4"), Rejection::Truncated));
            assert!(!is_mapped("app/libnvrtc.so.12"));
        });
}

#[test]
fn a_second_library_comes_from_the_firsts_installation_and_major() {
    Case::new()
        .fake("libnvrtc.so.13", &nvrtc(13, 0))
        .path("CUDA_API_LIB_CUDART", "kit/lib64/libcudart.so.12")
        .prepare(|root| {
            root.fake("kit/lib64/libcudart.so.12", &cudart(12));
            root.fake("kit/lib64/libnvrtc.so.12", &nvrtc(12, 0));
            root.fake("kit/lib64/libnvrtc.so.13", &nvrtc(13, 0));
        })
        .run(|root| {
            CUDART.load().unwrap();
            assert_found(&NVRTC, root.path("kit/lib64/libnvrtc.so.12"), Origin::Installation);
        });
}
