//! One small real wheel, end to end.

use cuda_api_pins as pins;

#[test]
fn a_wheel_is_unpacked_as_in_site_packages() {
    let root = pins::package("cudart", "12.0").unwrap();
    let library = pins::library("cudart", "12.0").unwrap();
    assert_eq!(library, root.join("nvidia/cuda_runtime/lib/libcudart.so.12"));
    assert!(root.join("nvidia/cuda_runtime/include/cuda.h").is_file());
}

#[test]
fn what_is_not_pinned_is_named() {
    let error = pins::library("cufile", "12.3").unwrap_err().to_string();
    assert!(error.starts_with("cufile 12.3 is not pinned"), "{error}");
    let error = pins::headers("12.7").unwrap_err().to_string();
    assert!(error.starts_with("CUDA 12.7 is not pinned; these are: 11.8, 12.0"), "{error}");
}
