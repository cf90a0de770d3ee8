//! The architecture and the form of the code.

use cuda_api::driver::Device;
use cuda_api::nvrtc::{Compiler, FeatureSet};
use cuda_api::{CodeKind, ErrorKind};
use cuda_api_tests::Case;

use crate::{KERNEL, assert_holds, assert_says, machine, storing};

/// NVRTC of this release, and a driver of `cuda` with one GPU.
fn with_gpu(release: &str, cuda: u32, (major, minor): (u32, u32)) -> Case {
    let driver = format!(
        "int cuInit() {{ return 0; }}
        int cuDriverGetVersion(int *version) {{ *version = {cuda}; return 0; }}
        int cuDeviceGet(int *device) {{ *device = 0; return 0; }}
        int cuDeviceGetAttribute(int *value, int which) {{ *value = which == 75 ? {major} : {minor}; return 0; }}"
    );
    Case::new().real("nvrtc", release).fake("libcuda.so.1", &driver)
}

fn for_device() -> Compiler {
    Compiler::for_device(Device::get(0).unwrap())
}

#[test]
fn a_known_gpu_gets_machine_code_for_its_own_instructions() {
    with_gpu("12.4", 12040, (8, 6)).run_silently(|_| {
        let source = "__global__ void add(double *x) { atomicAdd(x, 1.0); }";
        assert!(cuda_api::nvrtc::compile_ptx(source, &[]).is_err());
        let code = for_device().compile(source).unwrap();
        assert!(code.kind() == CodeKind::Cubin && code.as_bytes().starts_with(b"\x7fELF"));
        assert_eq!(code, Compiler::for_architecture(8, 6).compile(source).unwrap());
        assert_holds(for_device().force_ptx().compile(source), ".target sm_86\n");
    });
}

#[test]
fn an_unknown_gpu_gets_ptx_for_the_newest_architecture_that_it_runs() {
    with_gpu("12.8", 13000, (12, 1)).run(|_| {
        assert_holds(for_device().compile(KERNEL), ".target sm_120\n");
        assert_holds(Compiler::for_architecture(8, 8).compile(KERNEL), ".target sm_87\n");
        for features in [FeatureSet::Family, FeatureSet::Architecture] {
            assert_says(
                for_device().feature_set(features).compile(KERNEL),
                "install a newer NVRTC",
            );
        }
    });
}

#[test]
fn a_feature_set_selects_the_suffix() {
    machine().run(|_| {
        let with =
            |major, minor, features| Compiler::for_architecture(major, minor).feature_set(features);
        let hopper = with(9, 0, FeatureSet::Architecture);
        let fence = storing("", r#"1; asm volatile("wgmma.fence.sync.aligned;")"#);
        assert_eq!(hopper.compile(&fence).unwrap().kind(), CodeKind::Cubin);
        assert_says(with(9, 0, FeatureSet::Baseline).compile(&fence), "wgmma");
        assert_holds(hopper.force_ptx().compile(KERNEL), ".target sm_90a\n");
        assert_holds(with(10, 7, FeatureSet::Family).compile(KERNEL), ".target sm_103f\n");
        assert_says(with(8, 0, FeatureSet::Architecture).compile(KERNEL), "there is no sm_80a");
        assert_says(with(90, 0, FeatureSet::Baseline).compile(KERNEL), "90.0 is not a compute");
    });
    Case::new().real("nvrtc", "11.8").run(|_| {
        let hopper = Compiler::for_architecture(9, 0).feature_set(FeatureSet::Architecture);
        assert_says(hopper.compile(KERNEL), "NVRTC 11.8 cannot compile for sm_90a");
    });
}

#[test]
fn a_gpu_that_is_too_old_leads_to_an_older_nvrtc() {
    with_gpu("13.0", 13000, (6, 1)).run(|_| {
        let error = for_device().compile(KERNEL).unwrap_err();
        assert!(error.kind() == ErrorKind::UnsupportedVersion && error.is_unavailable());
        assert_eq!(
            error.to_string(),
            "NVRTC 13.0 cannot compile for sm_61: it needs compute capability 7.5 or later; \
             set CUDA_API_VERSION=12, and install NVRTC 12 if it is not there"
        );
        assert_says(Compiler::for_architecture(3, 7).compile(KERNEL), "CUDA_API_VERSION=11");
        assert_says(Compiler::for_architecture(3, 0).compile(KERNEL), "no release");
    });
}

#[test]
fn code_that_the_driver_would_not_load_is_refused() {
    with_gpu("12.8", 12040, (9, 0)).run(|_| {
        assert_eq!(for_device().compile(KERNEL).unwrap().kind(), CodeKind::Cubin);
        let error = for_device().force_ptx().compile(KERNEL).unwrap_err();
        assert!(error.is_unavailable());
        assert_eq!(
            error.to_string(),
            "the driver is for CUDA 12.4, and cannot load PTX from NVRTC 12.8: update the driver, \
             or install NVRTC 12.4, or compile to machine code by not forcing PTX"
        );
    });
    with_gpu("13.0", 12090, (9, 0))
        .run(|_| assert_says(for_device().compile(KERNEL), "CUDA_API_VERSION=12"));
    for release in ["12.5", "12.6"] {
        with_gpu(release, 12050, (9, 0))
            .run(|_| assert_holds(for_device().force_ptx().compile(KERNEL), ".version 8.5\n"));
    }
}
