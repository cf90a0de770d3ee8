//! The runtime's functions that have one name and several ABIs.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::ffi::{OsStr, c_int};
use std::ptr::null_mut;

use cuda_api::cudart::{self, cudaError_t, v11_8, v12, v12_8, v13};
use cuda_api::{ErrorKind, Function, Result};
use cuda_api_tests::{Case, Root, pinned};

fn nine_argument_batch_copy() -> Result<()> {
    // SAFETY: the batch is empty, so nothing is read through the pointers.
    unsafe {
        v12_8::cudaMemcpyBatchAsync(
            null_mut(),
            null_mut(),
            null_mut(),
            0,
            null_mut(),
            null_mut(),
            0,
            null_mut(),
            null_mut(),
        )
    }
}

#[test]
fn cudart_13_refuses_the_batch_copy_of_12() {
    Case::new().real("cudart", "13.0").run(|_| {
        let error = nine_argument_batch_copy().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::UnsupportedVersion, "{error}");
        assert!(v13::cudaMemcpyBatchAsync::is_available());
    });
}

#[test]
#[ignore = "needs micromamba"]
fn the_runtime_decides_and_not_the_driver() {
    let driver = |_: &Root| pinned("driver", "595").with_file_name("");
    Case::new().real("cudart", "12.9").variable("LD_LIBRARY_PATH", driver).run(|_| {
        let mut version = 0;
        // SAFETY: it writes one `int`.
        unsafe { cuda_api::driver::cuDriverGetVersion(&mut version) }.unwrap();
        assert_eq!(version, 13020);

        // The call gets through to the runtime, which has no GPU that this driver can run.
        let error = nine_argument_batch_copy().unwrap_err();
        assert!(error.status::<cudaError_t>().is_some(), "{error}");
        assert!(!v13::cudaMemcpyBatchAsync::is_available());
    });
}

/// Whether the forms of 11.8, 12 and 13 are available.
fn device_properties() -> [bool; 3] {
    [
        v11_8::cudaGetDeviceProperties::is_available(),
        cudart::cudaGetDeviceProperties_v2::is_available(),
        v13::cudaGetDeviceProperties::is_available(),
    ]
}

#[test]
fn each_real_runtime_serves_one_form_of_the_device_properties() {
    for (index, release) in ["11.8", "12.0", "13.0"].into_iter().enumerate() {
        Case::new().real("cudart", release).run(|_| {
            assert_eq!(device_properties(), [0, 1, 2].map(|form| form == index), "{release}");
        });
    }
}

/// Without a GPU the real runtime fills in nothing. This takes symbol and layout from its header.
const RUNTIME: &str = r"
    #include <cuda_runtime_api.h>
    cudaError_t cudaRuntimeGetVersion(int *version) { *version = CUDART_VERSION; return 0; }
    cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
        memset(properties, 0, sizeof *properties);
        properties->multiProcessorCount = 132;
        properties->reservedSharedMemPerBlock = sizeof *properties;
        return 0;
    }
    #ifdef cudaGetDeviceProperties
    #undef cudaGetDeviceProperties
    int cudaGetDeviceProperties(void *older, int device) { abort(); }
    #endif
";

/// Calls `get` on a struct that has guard bytes behind it.
fn guarded<T: Default>(get: unsafe fn(*mut T, c_int) -> Result<()>) -> Option<T> {
    #[repr(C)]
    struct Guarded<T>(T, [u8; 512]);
    let mut guarded = Guarded(T::default(), [0xA5; 512]);
    // SAFETY: the pointer is to a `T`, and is good for the guard as well.
    let result = unsafe { get((&raw mut guarded).cast(), 0) };
    assert_eq!(guarded.1, [0xA5; 512]);
    match result {
        Err(error) if error.is_unavailable() => None,
        result => result.map(|()| Some(guarded.0)).unwrap(),
    }
}

#[test]
#[ignore = "needs the pinned headers, micromamba and apt"]
fn symbol_and_layout_are_chosen_together() {
    macro_rules! read {
        ($get:path, $properties:ty) => {
            guarded::<$properties>($get).map(|properties| {
                assert_eq!(properties.reservedSharedMemPerBlock, size_of::<$properties>());
                properties.multiProcessorCount
            })
        };
    }
    let runtimes =
        [("11.8", "libcudart.so.11.0"), ("12.9", "libcudart.so.12"), ("13.5", "libcudart.so.13")];
    for (index, (release, soname)) in runtimes.into_iter().enumerate() {
        let case = Case::new().prepare(|root| {
            let include = cuda_api_pins::headers(release).unwrap();
            root.fake_with(root.library(soname), RUNTIME, &[OsStr::new("-I"), include.as_os_str()]);
        });
        case.run(|_| {
            let counts = [
                read!(v11_8::cudaGetDeviceProperties, v11_8::cudaDeviceProp),
                read!(cudart::cudaGetDeviceProperties_v2, v12::cudaDeviceProp),
                read!(v13::cudaGetDeviceProperties, v13::cudaDeviceProp),
            ];
            assert_eq!(counts, [0, 1, 2].map(|form| (form == index).then_some(132)), "{release}");
        });
    }
}
