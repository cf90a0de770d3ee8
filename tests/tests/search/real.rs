//! The search among NVIDIA's own files.

use std::ffi::CStr;
use std::ptr;

use cuda_api::libraries::NVRTC;
use cuda_api::nvrtc::{nvrtcCompileProgram, nvrtcCreateProgram, nvrtcGetPTX, nvrtcGetPTXSize};
use cuda_api::search::Origin;
use cuda_api_tests::{Case, Root};

use crate::fakes::*;

/// Links a pinned wheel's `directory` into the virtual environment.
fn install(root: &Root, package: &str, label: &str, directory: &str) {
    let unpacked = cuda_api_pins::package(package, label).unwrap();
    link(root, format!("{SITE}/nvidia/{directory}"), unpacked.join("nvidia").join(directory));
}

fn compile() -> cuda_api::Result<String> {
    let source = c"extern \"C\" __global__ void twice(float *x) { x[threadIdx.x] *= 2; }";
    let (mut program, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the strings are terminated, and the buffer has the size that NVRTC asks for.
    unsafe {
        nvrtcCreateProgram(
            &mut program,
            source.as_ptr(),
            c"k.cu".as_ptr(),
            0,
            ptr::null(),
            ptr::null(),
        )?;
        nvrtcCompileProgram(program, 0, ptr::null())?;
        nvrtcGetPTXSize(program, &mut size)?;
        let mut ptx = vec![0; size];
        nvrtcGetPTX(program, ptx.as_mut_ptr())?;
        Ok(CStr::from_ptr(ptx.as_ptr()).to_string_lossy().into_owned())
    }
}

/// It answers as a driver with no GPU, and leaves a file for each `cuInit`.
#[cfg(target_arch = "x86_64")]
const TELLING_DRIVER: &str = "#include <fcntl.h>
    int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
    int cuDeviceGetCount(int *count) { return 3; }
    int cuInit(unsigned flags) { creat(\"initialised\", 0644); return 100; }";

#[test]
#[cfg(target_arch = "x86_64")]
fn nvrtc_13_gets_the_searchs_driver_and_only_the_c_api_initialises_it() {
    for release in ["12.9", "13.0", "13.5"] {
        Case::new()
            .real("nvrtc", release)
            .path("CUDA_API_PATH", "ours")
            .fake("libcuda.so.1", TELLING_DRIVER)
            .prepare(|root| {
                root.fake("ours/libcuda.so.1", TELLING_DRIVER);
                cut(&root.library("libcuda.so.1"));
            })
            .run_silently(|root| {
                let mut program =
                    cuda_api::nvrtc::Program::new("__global__ void k() {}", "k.cu").unwrap();
                program.compile(&["-arch=sm_80"]).unwrap();
                assert!(!root.path("initialised").exists());
                compile().unwrap();
                assert!(root.path("initialised").exists() && is_mapped("ours/libcuda.so.1"));
            });
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_link_does_not_initialise_the_driver() {
    for release in ["12.8", "12.9", "13.0", "13.5"] {
        let case = Case::new().real("nvjitlink", release).real("nvrtc", "12.0");
        case.fake("libcuda.so.1", TELLING_DRIVER).run_silently(|root| {
            let ptx = cuda_api::nvrtc::compile_ptx("__global__ void k() {}", &[]).unwrap();
            let mut linker = cuda_api::nvjitlink::Linker::new(&["-arch=sm_80"]).unwrap();
            linker.add(&ptx, "k.ptx").unwrap();
            linker.link().unwrap().cubin().unwrap();
            assert!(!root.path("initialised").exists());
        });
    }
}

/// 13.0 cannot find its own builtins.
#[test]
fn nvrtc_compiles_from_its_wheel_with_nothing_else_set() {
    let wheels: &[_] = match std::env::consts::ARCH {
        "aarch64" => &[("12.6-aarch64", "cuda_nvrtc")],
        _ => &[("12.6", "cuda_nvrtc"), ("13.0", "cu13")],
    };
    for (label, directory) in wheels {
        Case::new()
            .path("VIRTUAL_ENV", "venv")
            .prepare(|root| install(root, "nvrtc", label, directory))
            .run_silently(|_| {
                let ptx = compile().unwrap();
                assert!(
                    ptx.contains(".entry twice")
                        && ptx.contains(&format!("release {}", &label[..4])),
                    "{ptx}"
                );
                assert_eq!(NVRTC.load().unwrap().origin(), Origin::Python);
            });
    }
}

#[cfg(target_arch = "x86_64")]
mod x86_64 {
    use std::ffi::c_int;
    use std::fs;

    use cuda_api::cuda_api;
    use cuda_api::libraries::{self, CUDART, CUSPARSE, DRIVER, NVJITLINK};
    use cuda_api::search::Rejection;
    use cuda_api_tests::pinned;

    use super::*;

    /// A copy, so that no directory called `stubs` gives it away.
    fn copy(root: &Root, library: &str, label: &str, to: &str) {
        fs::copy(pinned(library, label), root.place(to)).unwrap();
    }

    #[test]
    fn an_interrupted_copy_of_the_runtime_is_passed_over() {
        Case::new().prepare(|root| copy(root, "cudart", "12.6", "whole")).run_silently(|root| {
            let whole = fs::read("whole").unwrap();
            for length in (1..whole.len()).step_by(9973) {
                let mut bytes = whole[..length].to_vec();
                for size in [length, whole.len()] {
                    bytes.resize(size, 0);
                    root.write("loader-path/libcudart.so.12", &bytes);
                    assert!(CUDART.retry().is_err(), "{length} of {size} bytes");
                }
            }
            root.write("loader-path/libcudart.so.12", whole);
            CUDART.retry().unwrap();
        });
    }

    #[test]
    #[ignore = "needs conda and Debian packages"]
    fn the_real_driver_outranks_the_real_stub_also_for_cudart() {
        #[cuda_api(lib = "cudart", status = none)]
        unsafe extern "C" {
            safe fn cudaDriverGetVersion(version: &mut c_int) -> c_int;
        }
        for (label, expected) in [("535", 12020), ("575", 12090), ("595", 13020)] {
            Case::new()
                .real("cudart", "12.2")
                .prepare(|root| {
                    copy(root, "driver", "stub", "loader-path/libcuda.so.1");
                    link(root, "usr/local/nvidia/lib64/libcuda.so.1", pinned("driver", label));
                })
                .run_silently(|root| {
                    let mut version = 0;
                    assert_eq!(
                        (cudaDriverGetVersion(&mut version).unwrap(), version),
                        (0, expected)
                    );
                    assert_eq!(reason(&DRIVER, root.library("libcuda.so.1")), Rejection::Stub);
                    assert!(!is_mapped(root.library("libcuda.so.1")));
                });
        }
    }

    #[test]
    #[ignore = "needs conda and Debian packages"]
    fn the_real_stubs_alone_are_called_stubs_and_print_nothing() {
        Case::new()
            .prepare(|root| {
                copy(root, "driver", "stub", "loader-path/libcuda.so.1");
                copy(root, "nvml", "stub", "loader-path/libnvidia-ml.so.1");
                copy(root, "nvml", "535", "real");
            })
            .run_silently(|root| {
                for (library, name) in
                    [(&DRIVER, "libcuda.so.1"), (&libraries::NVML, "libnvidia-ml.so.1")]
                {
                    let message = library.load().unwrap_err().to_string();
                    assert!(
                        message.contains(&format!("{}: a link stub", root.library(name).display())),
                        "{message}"
                    );
                }
                assert!(!fs::read_to_string("stdout").unwrap().contains("WARNING"));
                fs::rename("real", root.place(multiarch("libnvidia-ml.so.1"))).unwrap();
                assert_eq!(libraries::NVML.retry().unwrap().version().label(), Some("535.261.03"));
            });
    }

    #[test]
    #[ignore = "needs a download of 200 MB"]
    fn cusparse_gets_its_own_nvjitlink_or_names_both() {
        let machine = || {
            Case::new().path("VIRTUAL_ENV", "venv").prepare(|root| {
                install(root, "cusparse", "12.4", "cusparse");
                install(root, "nvjitlink", "12.4", "nvjitlink");
                link(root, "loader-path/libnvJitLink.so.12", pinned("nvjitlink", "12.2"));
            })
        };
        machine().run_silently(|_| {
            assert_eq!(CUSPARSE.load().unwrap().version().label(), Some("12.3.1"));
            assert_eq!(NVJITLINK.load().unwrap().version().cuda_release().to_string(), "12.4");
        });
        machine().run_silently(|root| {
            open(root.library("libnvJitLink.so.12"));
            let message = CUSPARSE.load().unwrap_err().to_string();
            for directory in [format!("{SITE}/nvidia/nvjitlink/lib"), Root::LOADER_PATH.to_owned()]
            {
                assert!(message.contains(&format!("{directory}/libnvJitLink.so.12")), "{message}");
            }
        });
    }
}
