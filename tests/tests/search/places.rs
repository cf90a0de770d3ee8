//! Each kind of installation is found, and in the right order.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

use cuda_api::libraries::{self, CUBLAS, CUDART, CUFFT, CUFILE, CURAND, DRIVER, NVRTC, NVVM};
use cuda_api::search::{Origin, Rejection};
use cuda_api::{ErrorKind, Library};
use cuda_api_tests::Case;

use crate::fakes::*;

#[test]
fn numbered_files_need_no_link() {
    let files: [(&Library, _, _); 4] = [
        (&CUFILE, "libcufile.so.0", "int cuFileDriverOpen() {}"),
        (&CURAND, "libcurand.so.10", "int curandGetVersion() {}"),
        (&CUFFT, "libcufft.so.11", "int cufftGetVersion() {}"),
        (&CUBLAS, "libcublas.so.12", "int cublasCreate_v2() {}"),
    ];
    let case = files.iter().fold(Case::new(), |case, (_, name, source)| case.fake(name, source));
    case.run_silently(|root| {
        for (library, name, _) in files {
            assert_eq!(library.load().unwrap().path(), root.library(name));
        }
    });
}

#[test]
fn each_step_wins_when_those_before_it_have_nothing() {
    let steps = [
        ("ours".to_owned(), Origin::PathVariable),
        ("app/bin".to_owned(), Origin::Executable),
        (format!("{SITE}/nvidia/cuda_nvrtc/lib"), Origin::Python),
        ("conda/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib".to_owned(), Origin::Python),
        ("conda/lib".to_owned(), Origin::Conda),
        ("loader-path".to_owned(), Origin::LibraryPath),
        ("home/lib64".to_owned(), Origin::CudaHome),
        ("path/lib64".to_owned(), Origin::CudaHome),
        ("app/bin/../run-path".to_owned(), Origin::SystemLoader),
        (multiarch(""), Origin::SystemLoader),
        ("usr/local/cuda/lib64".to_owned(), Origin::UsualPlace),
        ("usr/local/cuda-12.10/lib64".to_owned(), Origin::UsualPlace),
        ("usr/local/cuda-12.9/lib64".to_owned(), Origin::UsualPlace),
        (
            "user/.local/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib".to_owned(),
            Origin::UsualPlace,
        ),
    ];
    for (first, (winner, origin)) in steps.iter().enumerate() {
        Case::new()
            .started_from("app/bin/program")
            .path("CUDA_API_PATH", "ours")
            .path("VIRTUAL_ENV", "venv")
            .path("CONDA_PREFIX", "conda")
            .path("CUDA_HOME", "home")
            .path("CUDA_PATH", "path")
            .path("HOME", "user")
            .prepare(|root| {
                let fake = fs::read(root.fake("libnvrtc.so.12", &nvrtc(12, 4))).unwrap();
                for (directory, _) in &steps[first..] {
                    root.write(format!("{directory}/libnvrtc.so.12"), &fake);
                }
            })
            .run(|root| assert_found(&NVRTC, root.path(winner).join("libnvrtc.so.12"), *origin));
    }
}

#[test]
fn wheels_are_found_in_both_layouts() {
    for (major, compiler, nvvm) in [
        (12, "cuda_nvrtc/lib/libnvrtc.so.12", "cuda_nvcc/nvvm/lib64/libnvvm.so"),
        (13, "cu13/lib/libnvrtc.so.13", "cu13/lib/libnvvm.so.4"),
    ] {
        let [compiler, nvvm] = [compiler, nvvm].map(|file| format!("{SITE}/nvidia/{file}"));
        Case::new()
            .path("VIRTUAL_ENV", "venv")
            .prepare(|root| {
                root.fake(&compiler, &nvrtc(major, 0));
                root.fake(&nvvm, &versioned("nvvmVersion", 2, 0));
            })
            .run(|root| {
                assert_found(&NVRTC, root.path(&compiler), Origin::Python);
                assert_found(&NVVM, root.path(&nvvm), Origin::Installation);
            });
    }
}

#[test]
fn an_environment_that_only_path_activates_is_found_by_its_marker() {
    let wheel = format!("{SITE}/nvidia/cu13/lib/libnvrtc.so.13");
    for (marker, file, origin) in [
        ("venv/pyvenv.cfg", wheel.as_str(), Origin::Python),
        ("venv/conda-meta/history", &wheel, Origin::Python),
        ("venv/conda-meta/history", "venv/lib/libnvrtc.so.13", Origin::Conda),
    ] {
        Case::new()
            .path("PATH", "venv/bin")
            .prepare(|root| drop(root.fake(file, &nvrtc(13, 0))))
            .run(|root| {
                NVRTC.load().unwrap_err();
                root.write(marker, "");
                NVRTC.retry().unwrap();
                assert_found(&NVRTC, root.path(file), origin);
            });
    }
}

#[test]
fn conda_outranks_the_system_whichever_is_newer() {
    for (conda, system) in [(12, 13), (13, 12)] {
        let file = format!("conda/lib/libcudart.so.{conda}");
        Case::new()
            .path("CONDA_PREFIX", "conda")
            .fake(&format!("libcudart.so.{system}"), &(cudart(system) + TELLTALE))
            .prepare(|root| drop(root.fake(&file, &cudart(conda))))
            .run(|root| {
                assert_found(&CUDART, root.path(&file), Origin::Conda);
                assert!(!root.path("loaded").exists());
            });
    }
}

#[test]
fn the_driver_is_found_on_each_kind_of_system() {
    for (directory, origin) in [
        (multiarch(""), Origin::SystemLoader),
        (multiarch("nvidia/current"), Origin::UsualPlace),
        ("run/opengl-driver/lib".to_owned(), Origin::UsualPlace),
        ("usr/local/nvidia/lib64".to_owned(), Origin::UsualPlace),
        ("run/nvidia/driver/usr/lib64".to_owned(), Origin::UsualPlace),
    ] {
        let [cuda, nvml] =
            ["libcuda.so.1", "libnvidia-ml.so.1"].map(|name| format!("{directory}/{name}"));
        Case::new()
            .prepare(|root| {
                root.fake(&cuda, &driver(12));
                root.fake(&nvml, NVML);
            })
            .run(|root| {
                assert_found(&DRIVER, root.path(&cuda), origin);
                assert_found(&libraries::NVML, root.path(&nvml), origin);
            });
    }
}

#[test]
fn wsls_driver_outranks_the_distributions() {
    Case::new()
        .prepare(|root| {
            root.fake("usr/lib/wsl/lib/libcuda.so.1", &driver(12));
            root.fake(multiarch("libcuda.so.1"), &(driver(13) + TELLTALE));
        })
        .run(|root| {
            assert_found(&DRIVER, root.path("usr/lib/wsl/lib/libcuda.so.1"), Origin::SystemLoader);
            assert!(!root.path("loaded").exists());
        });
}

#[test]
fn jetson_has_a_driver_and_no_nvml() {
    let file = multiarch("tegra/libcuda.so.1");
    Case::new().prepare(|root| drop(root.fake(&file, &driver(12)))).run_silently(|root| {
        let error = libraries::NVML.load().unwrap_err();
        assert!(error.kind() == ErrorKind::LibraryNotFound && error.is_unavailable());
        assert_found(&DRIVER, root.path(&file), Origin::UsualPlace);
    });
}

#[test]
fn toolkits_and_environments_supply_no_driver_unless_the_place_is_named() {
    let machine = || {
        let case = Case::new().path("CUDA_HOME", "usr/local/cuda").path("CONDA_PREFIX", "venv");
        case.path("VIRTUAL_ENV", "venv").prepare(|root| {
            let fake =
                fs::read(root.fake("usr/local/cuda/compat/libcuda.so.1", &driver(13))).unwrap();
            for directory in
                ["usr/local/cuda/lib64", "venv/lib", &format!("{SITE}/nvidia/cu13/lib")]
            {
                root.write(format!("{directory}/libcuda.so.1"), &fake);
            }
        })
    };
    machine().run(|_| assert_eq!(DRIVER.load().unwrap_err().kind(), ErrorKind::LibraryNotFound));
    machine().path("CUDA_API_PATH", "usr/local/cuda/compat").run(|root| {
        assert_found(
            &DRIVER,
            root.path("usr/local/cuda/compat/libcuda.so.1"),
            Origin::PathVariable,
        );
    });
}

#[test]
fn the_working_directory_is_never_searched() {
    Case::new()
        .env("LD_LIBRARY_PATH", ":.:lib64::")
        .env("CUDA_HOME", ".")
        .env("CONDA_PREFIX", ".")
        .env("PYTHONPATH", ":.")
        .prepare(|root| {
            for directory in [".", "lib64", "nvidia/cu13/lib"] {
                root.fake(format!("work/{directory}/libnvrtc.so.13"), &(nvrtc(13, 0) + TELLTALE));
            }
        })
        .run(|root| {
            env::set_current_dir("work").unwrap();
            assert_eq!(reason(&NVRTC, "lib64"), Rejection::Relative);
            assert!(NVRTC.load().is_err() && !root.path("work/loaded").exists());
        });
}

#[test]
fn paths_may_hold_spaces_wildcards_and_any_bytes() {
    let odd = std::path::Path::new(OsStr::from_bytes(b"my caf\xe9 * [1]"));
    for (variable, value, file, origin) in [
        ("CUDA_API_LIB_NVRTC", "libnvrtc.so.13", "libnvrtc.so.13", Origin::FileVariable),
        ("CUDA_API_PATH", "", "libnvrtc.so.13", Origin::PathVariable),
        ("LD_LIBRARY_PATH", "", "libnvrtc.so.13", Origin::LibraryPath),
        ("CUDA_HOME", "", "lib64/libnvrtc.so.13", Origin::CudaHome),
        (
            "VIRTUAL_ENV",
            "",
            "lib/python3.13t/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
            Origin::Python,
        ),
    ] {
        Case::new()
            .variable(variable, |root| root.path(odd.join(value)))
            .prepare(|root| drop(root.fake(odd.join(file), &nvrtc(13, 0))))
            .run(|root| assert_found(&NVRTC, root.path(odd.join(file)), origin));
    }
}
