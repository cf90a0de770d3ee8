//! The toolkit's link stubs have the real libraries' names, and serve no call.

use cuda_api::libraries::{self, CUDART, DRIVER, NVRTC};
use cuda_api::search::{Origin, Rejection};
use cuda_api_tests::Case;

use crate::fakes::*;

const STUB: &str = "int cuDriverGetVersion() { return 34; } int cuInit() { return 34; }";

/// A runtime that opens the driver by name, as the real one does.
fn runtime() -> String {
    cudart(12)
        + "#include <dlfcn.h>
        int its_driver(void) {
            int version = 0, (*query)(int *) = dlsym(dlopen(\"libcuda.so.1\", RTLD_NOW), \"cuDriverGetVersion\");
            return query(&version) ?: version;
        }"
}

#[test]
fn the_real_driver_wins_also_for_the_runtimes_own_look_up() {
    Case::new()
        .fake("libcuda.so.1", STUB)
        .fake("libcudart.so.12", &runtime())
        .prepare(|root| drop(root.fake(multiarch("libcuda.so.1"), &driver(12))))
        .run_silently(|root| {
            assert_eq!(call(&CUDART, "its_driver"), 12000);
            assert_eq!(reason(&DRIVER, root.library("libcuda.so.1")), Rejection::Stub);
            assert!(!is_mapped(root.library("libcuda.so.1")));
        });
}

#[test]
fn a_stub_alone_is_called_one() {
    Case::new().fake("libcuda.so.1", STUB).run_silently(|root| {
        let expected = format!(
            "the CUDA driver is not usable ({}: a link stub, not the real library); \
             install the NVIDIA driver, or give this container the GPU",
            root.library("libcuda.so.1").display()
        );
        assert_eq!(DRIVER.load().unwrap_err().to_string(), expected);
    });
}

#[test]
fn a_stub_that_the_program_links_to_is_passed_over() {
    Case::new()
        .fake("libcuda.so.1", STUB)
        .prepare(|root| drop(root.fake(multiarch("libcuda.so.1"), &driver(12))))
        .run(|root| {
            open(root.library("libcuda.so.1"));
            assert_found(&DRIVER, root.path(multiarch("libcuda.so.1")), Origin::SystemLoader);
        });
}

#[test]
fn a_stub_that_its_file_gives_away_is_never_loaded() {
    let banner = format!("{NVML}\n{TELLTALE} const char *text = \"this is a stub library\";");
    Case::new()
        .fake("libnvidia-ml.so.1", &banner)
        .prepare(|root| {
            let stub = root.fake("cuda/lib64/stubs/libnvrtc.so", &(nvrtc(12, 0) + TELLTALE));
            link(root, "loader-path/libnvrtc.so.12", stub);
        })
        .run(|root| {
            assert_eq!(
                reason(&libraries::NVML, root.library("libnvidia-ml.so.1")),
                Rejection::Stub
            );
            assert_eq!(reason(&NVRTC, root.library("libnvrtc.so.12")), Rejection::Stub);
            assert!(!root.path("loaded").exists());
        });
}
