//! The statuses of the driver, the runtime and NVML.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use cuda_api::cudart::{self, cudaError_t};
use cuda_api::driver::{self, CUresult};
use cuda_api::nvml::{self, nvmlReturn_t};
use cuda_api::{ErrorKind, Outcome, Status, libraries};
use cuda_api_tests::Case;

/// The messages of every failure from 1 to past the largest code, and of the extremes.
fn messages() -> impl Iterator<Item = (CUresult, String)> {
    (1..1100).chain([123_456, 1 << 31, u32::MAX]).map(CUresult).map(|status| {
        let message = format!("{:#}", status.into_result().unwrap_err());
        let number = status.0.cast_signed();
        assert!(
            message.contains(&status.0.to_string()) || message.contains(&number.to_string()),
            "{message}"
        );
        assert!(message.contains(status.name().unwrap_or_default()), "{message}");
        (status, message)
    })
}

#[test]
fn every_result_prints_without_a_driver() {
    Case::new().run_silently(|_| {
        assert!(messages().any(|(_, message)| message.contains("CUDA_ERROR_UNKNOWN (999)")));
        assert!(libraries::DRIVER.loaded().is_none());
    });
}

#[test]
#[ignore = "needs apt"]
fn every_result_prints_with_an_older_driver() {
    Case::new().real("driver", "535").run_silently(|_| {
        libraries::DRIVER.load().unwrap();
        let mut newer_than_the_driver = 0;
        for (status, _) in messages() {
            let mut name = null();
            // SAFETY: it writes one pointer.
            if unsafe { driver::cuGetErrorName(status, &mut name) }.is_ok() {
                // SAFETY: on success that is a static string.
                let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
                assert_eq!(status.name(), Some(name));
            } else if status.name().is_some() {
                newer_than_the_driver += 1;
            }
        }
        assert_ne!(newer_than_the_driver, 0);
    });
}

#[test]
fn a_runtime_without_a_driver_says_so() {
    for release in ["11.8", "12.0", "13.0"] {
        Case::new().real("cudart", release).env("CUDA_VISIBLE_DEVICES", "").run(|_| {
            // SAFETY: it writes one `int`.
            let error = unsafe { cudart::cudaGetDeviceCount(&mut 0) }.unwrap_err();
            // The runtime looks for the driver by itself, so it finds this machine's if there is one.
            let causes = [cudaError_t::cudaErrorInsufficientDriver, cudaError_t::cudaErrorNoDevice];
            let status = error.status::<cudaError_t>().filter(|status| causes.contains(status));
            let status = status.unwrap_or_else(|| panic!("{error}"));
            assert!(
                error.to_string().starts_with(&format!("cudaGetDeviceCount failed: {status}")),
                "{error}"
            );
            assert!(error.is_unavailable(), "{error}");
        });
    }
}

#[test]
fn not_ready_answers_a_query_but_fails_a_measurement() {
    const RUNTIME: &str = "
        int cudaRuntimeGetVersion(int *version) { *version = 12020; return 0; }
        int cudaEventQuery(size_t event) { return event; }
        int cudaEventElapsedTime(float *time, void *start, void *end) { return 600; }
    ";
    Case::new().fake("libcudart.so.12", RUNTIME).run(|_| {
        // SAFETY: the fake returns the handle as its status.
        let query =
            |status| unsafe { cudart::cudaEventQuery(std::ptr::without_provenance_mut(status)) };
        assert_eq!(query(600).unwrap(), Outcome::Accepted(cudaError_t::cudaErrorNotReady));
        assert_eq!(query(0).unwrap(), Outcome::Success(()));
        let fault = query(700).unwrap_err();
        assert_eq!((fault.code(), fault.is_sticky()), (Some(700), true));
        assert!(fault.to_string().contains("cudaErrorIllegalAddress (700)"), "{fault}");

        // SAFETY: the fake reads none of them.
        let early = unsafe { cudart::cudaEventElapsedTime(&mut 0.0, null_mut(), null_mut()) };
        assert_eq!(early.unwrap_err().status(), Some(cudaError_t::cudaErrorNotReady));
    });
}

#[test]
fn a_default_nvml_struct_holds_its_size_and_version() {
    assert_eq!(nvml::nvmlMemory_v2_t::default().version, 0x0200_0028);
    let info = nvml::nvmlGpuFabricInfo_v3_t::default();
    assert_eq!(info.version as usize, 3 << 24 | size_of_val(&info));
    // The exception to NVML's scheme.
    assert_eq!(nvml::nvmlGpmSupport_t::default().version, 1);
}

#[test]
fn a_mismatched_nvml_is_not_a_missing_gpu() {
    const NVML: &str = r#"
        int nvmlInit_v2(void) { return 18; }
        const char *nvmlErrorString(int status) { return NULL; }
        int nvmlSystemGetNVMLVersion(char *text, unsigned size) { strcpy(text, "12.550.54"); return 0; }
    "#;
    Case::new().fake("libnvidia-ml.so.1", NVML).run(|root| {
        // SAFETY: it takes nothing.
        let error = unsafe { nvml::nvmlInit_v2() }.unwrap_err();
        assert_eq!((error.kind(), error.code()), (ErrorKind::Status, Some(18)));
        assert!(!error.is_unavailable());
        let (message, path) = (error.to_string(), root.library("libnvidia-ml.so.1"));
        assert!(message.contains("NVML_ERROR_LIB_RM_VERSION_MISMATCH (18)"), "{message}");
        assert!(message.contains(path.to_str().unwrap()), "{message}");
    });
}

#[test]
#[ignore = "needs apt"]
fn real_nvml_serves_its_back_ports() {
    Case::new().real("nvml", "535").run(|_| {
        // SAFETY: before `nvmlInit` it reads no argument.
        let error =
            unsafe { nvml::nvmlDeviceGetSramEccErrorStatus(null_mut(), &mut Default::default()) };
        assert_eq!(error.unwrap_err().status(), Some(nvmlReturn_t::NVML_ERROR_UNINITIALIZED));
    });
}
