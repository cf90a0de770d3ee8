//! Version gates.

use cuda_api::nvrtc::nvrtcVersion;
use cuda_api::{Function, libraries};
use cuda_api_tests::Case;

#[test]
fn smoke() {
    Case::new().run(|_| {
        assert!(!nvrtcVersion::is_available());
        eprintln!("{:#}", libraries::NVRTC.load().unwrap_err());
    });
    Case::new().real("nvrtc", "13.0").run(|_| {
        assert!(nvrtcVersion::is_available());
    });
}
