//! Makes each sample in the manual a doctest.

macro_rules! pages {
    ($($(#[$condition:meta])? $module:ident $path:literal)*) => {
        $(
            #[cfg(doctest)]
            $(#[$condition])?
            #[doc = include_str!(concat!("../../", $path))]
            mod $module {}
        )*

        #[test]
        fn every_page_is_listed() {
            let files = std::fs::read_dir("../docs").unwrap();
            let paths = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
            for path in paths.filter(|path| path.ends_with(".md")) {
                assert!([$($path),*].contains(&path.as_str()), "{path} is not tested");
                assert!(include_str!("../../README.md").contains(&format!("({path})")), "the README omits {path}");
            }
        }
    };
}

pages! {
    readme "README.md"
    architecture "docs/architecture.md"
    attribute "docs/attribute.md"
    callbacks "docs/callbacks.md"
    check "docs/check.md"
    compiling "docs/compiling.md"
    coverage "docs/coverage.md"
    #[cfg(feature = "peer")]
    cudarc "docs/cudarc.md"
    cuda_core "docs/cuda-core.md"
    dlpack "docs/dlpack.md"
    errors "docs/errors.md"
    extras "docs/extras.md"
    finding_libraries "docs/finding-libraries.md"
    graphs "docs/graphs.md"
    guide "docs/guide.md"
    import "docs/import.md"
    kernels "docs/kernels.md"
    #[cfg(feature = "math")]
    libraries "docs/libraries.md"
    #[cfg(feature = "math")]
    math "docs/math.md"
    memory "docs/memory.md"
    own_library "docs/own-library.md"
    owning_types "docs/owning-types.md"
    performance "docs/performance.md"
    pins "docs/pins.md"
    rust_api "docs/rust-api.md"
    #[cfg(target_os = "linux")]
    sharing "docs/sharing.md"
    simulator "docs/simulator.md"
    terms "docs/terms.md"
    #[cfg(feature = "doubles")]
    testing "docs/testing.md"
    tracing "docs/tracing.md"
    versions "docs/versions.md"
}
