//! Finding the headers that belong to NVRTC.

use std::os::unix::fs::symlink;
use std::{fs, io};

use cuda_api::nvrtc::{self, Compiler};
use cuda_api_tests::wheels::{self, SITE_PACKAGES, WITH_HEADERS};
use cuda_api_tests::{Case, Root};

use crate::{KERNEL, assert_holds, assert_says, for_ptx, storing};

const SOURCE: &str = "#include <cuda_fp16.h>
#include <cuda/std/cstdint>
__global__ void run(__half *x, cuda::std::int32_t n) { *x = __hadd(*x, __int2half_rn(n)); }";

fn finds(root: &Root, base: &str, directories: &[&str]) {
    let expected = Vec::from_iter(directories.iter().map(|it| root.path(base).join(it)));
    assert_eq!(nvrtc::include_directories().unwrap(), expected);
    assert_holds(for_ptx().compile(SOURCE), "add.f16");
}

#[test]
fn the_wheels_of_each_major_have_theirs() {
    let old = ["nvidia/cuda_runtime/include", "nvidia/cuda_cccl/include"];
    let new = ["nvidia/cu13/include", "nvidia/cu13/include/cccl"];
    for (release, directories) in [("11.8", old), ("12.4", old), ("13.0", new)] {
        Case::new().wheels(WITH_HEADERS, release).run_silently(|root| {
            finds(root, SITE_PACKAGES, &directories);
            let options = ["-arch=compute_80", "-std=c++17"];
            assert_holds(nvrtc::compile_ptx(SOURCE, &options), "add.f16");
            assert_holds(
                for_ptx().option("-std=c++14").compile(&storing("", "__cplusplus")),
                "201402",
            );
        });
    }
}

#[test]
fn so_does_the_wheel_of_the_inner_headers() {
    for (release, package) in [("12.4", "nvvm"), ("13.0", "crt")] {
        Case::new().wheels(&["nvrtc", "cudart", package], release).run(|_| {
            assert_holds(for_ptx().compile(&storing("#include <mma.h>", "1")), ".entry run");
        });
    }
}

#[test]
fn toolkits_and_conda_have_theirs() {
    let target = "targets/x86_64-linux";
    let spread = |libraries: &str, headers: &str| {
        Case::new().prepare(|root| {
            wheels::spread(WITH_HEADERS, "13.0", &root.path(libraries), &root.path(headers));
        })
    };
    spread("kit/lib64", "kit/include")
        .path("CUDA_HOME", "kit")
        .run(|root| finds(root, "kit", &["include", "include/cccl"]));
    spread("env/lib", &format!("env/{target}/include"))
        .prepare(|root| drop(root.write("env/include/zlib.h", "")))
        .path("CONDA_PREFIX", "env")
        .run(|root| finds(root, &format!("env/{target}"), &["include", "include/cccl"]));
    spread("usr/lib/x86_64-linux-gnu", "usr/include")
        .run(|root| finds(root, "usr", &["include", "include/cccl"]));
}

#[test]
fn a_toolkit_of_the_same_release_has_what_the_wheels_lack() {
    let beside = || {
        Case::new()
            .wheels(&["nvrtc", "cudart"], "13.0")
            .prepare(|root| {
                wheels::spread(
                    WITH_HEADERS,
                    "13.0",
                    &root.path("kit/lib64"),
                    &root.path("kit/include"),
                );
            })
            .path("CUDA_HOME", "kit")
    };
    beside().run(|root| {
        let wheel = root.path(SITE_PACKAGES).join("nvidia/cu13/include");
        let expected = [wheel, root.path("kit/include"), root.path("kit/include/cccl")];
        assert_eq!(nvrtc::include_directories().unwrap(), expected);
        assert_holds(for_ptx().compile(SOURCE), "add.f16");
    });
    let another = |root: &Root| {
        let marker = "kit/include/cuda_runtime_api.h";
        fs::remove_file(root.path(marker)).unwrap();
        root.write(marker, "#define CUDART_VERSION 13010\n");
    };
    beside().prepare(another).run(|_| {
        assert_says(for_ptx().compile(SOURCE), "`cuda/std/cstdint` is one of CUDA's headers");
    });
}

#[test]
fn a_link_to_nvrtc_leads_to_its_installation() {
    let fake = "int nvrtcVersion(int *major, int *minor) { *major = 12; *minor = 4; return 0; }";
    Case::new()
        .prepare(|root| {
            root.write("kit/include/cuda_runtime_api.h", "#define CUDART_VERSION 12040\r\n");
            symlink(root.fake("kit/lib64/libnvrtc.so.12", fake), root.library("libnvrtc.so.12"))
                .unwrap();
        })
        .run(|root| {
            let expected = root.path("kit/include").canonicalize().unwrap();
            assert_eq!(nvrtc::include_directories().unwrap(), [expected]);
        });
}

#[test]
fn the_users_directories_come_first() {
    Case::new().wheels(WITH_HEADERS, "13.0").run(|root| {
        root.write("mine/cuda_fp16.h", "#define MINE 4321");
        let source = storing("#include <cuda_fp16.h>\n#include <cuda/std/cstdint>", "MINE");
        for options in [&["-Imine"][..], &["-Iother", "-I", "mine", "-w"], &["--include-path=mine"]]
        {
            assert_holds(nvrtc::compile_ptx(&source, options), "4321");
        }
        assert_holds(for_ptx().include_directory("mine").compile(&source), "4321");
        // An option that lacks its value must not take one of CUDA's directories for it.
        assert_holds(nvrtc::compile_ptx(SOURCE, &["-arch=compute_80", "-I"]), "add.f16");
    });
}

#[test]
fn a_missing_header_comes_with_what_to_install() {
    Case::new().wheels(&["nvrtc"], "12.4").run(|_| {
        let pip =
            "pip install nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12";
        let error = nvrtc::include_directories().unwrap_err();
        assert_eq!(error.io().unwrap().kind(), io::ErrorKind::NotFound);
        assert_says(Err::<(), _>(error), pip);
        assert_says(nvrtc::compile_ptx(SOURCE, &[]), pip);
        assert_holds(for_ptx().compile(KERNEL), ".entry run");
    });
    Case::new().wheels(&["nvrtc", "cudart", "crt"], "13.0").run(|_| {
        let compiler = Compiler::for_architecture(9, 0);
        assert_says(compiler.compile(SOURCE), "`cuda/std/cstdint` is one of CUDA's headers");
        assert_says(
            compiler.compile(SOURCE),
            "`pip install nvidia-cuda-cccl` or `conda install cuda-cccl`",
        );
        for header in ["mine.h", "cuda_fp17.h"] {
            let error = compiler.compile(&format!("#include <{header}>")).unwrap_err();
            assert!(error.log().unwrap().ends_with("Compilation terminated."), "{error}");
        }
    });
}

#[test]
fn the_headers_of_another_major_are_not_used() {
    Case::new().wheels(&["nvrtc"], "12.4").wheels(&["cudart", "cccl"], "11.8").run(|_| {
        assert_says(nvrtc::include_directories(), "has no CUDA headers of its release");
        assert_says(for_ptx().compile(SOURCE), "nvidia-cuda-runtime-cu12");
    });
}
