//! Every environment variable that has been released, with its effect. Add to this file; never
//! change what is in it.

use cuda_api::libraries::NVRTC;
use cuda_api_tests::Case;

/// A machine with NVRTC 12, 13 and 14 in one directory that nothing searches.
fn machine() -> Case {
    Case::new().prepare(|root| {
        for major in 12..=14 {
            let source = format!("int nvrtcVersion(int *major, int *minor) {{ *major = {major}; *minor = 0; return 0; }}");
            root.fake(format!("hidden/libnvrtc.so.{major}"), &source);
        }
    })
}

fn loads(case: Case, major: Option<u32>) {
    case.run(|_| {
        assert_eq!(
            NVRTC.load().ok().and_then(|loaded| loaded.version().cuda_release().major()),
            major
        )
    });
}

#[test]
fn each_variable_has_its_effect() {
    let searched = || machine().path("CUDA_API_PATH", "hidden");
    loads(machine(), None);
    loads(machine().path("CUDA_API_LIB_NVRTC", "hidden/libnvrtc.so.12"), Some(12));
    loads(searched(), Some(13));
    loads(searched().env("CUDA_API_VERSION", "12"), Some(12));
    loads(searched().env("CUDA_API_ALLOW_UNEXAMINED", "1"), Some(14));
}
