//! The examples that need no GPU. The GPU bundle runs the others.

use std::ffi::OsStr;
use std::process::Command;

fn stdout(program: &str, variable: &str, value: impl AsRef<OsStr>) -> String {
    let output = Command::new(program).env(variable, value).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_demo_fetches_compiles_and_shows_both_errors() {
    let text = stdout(env!("CARGO_BIN_EXE_demo"), "CUDA_API_LIB_NVRTC", "/nonexistent/libnvrtc.so");
    for expected in [
        "bytes of machine code",
        "UnsupportedVersion: nvrtcGet",
        "identifier \"oops\" is undefined",
    ] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn the_fallback_uses_the_cpu_without_a_driver() {
    let text =
        stdout(env!("CARGO_BIN_EXE_fallback"), "CUDA_API_LIB_DRIVER", "/nonexistent/libcuda.so.1");
    assert!(text.starts_with("CPU: [1, 4, 9, 16]\nbecause cuInit: "), "{text}");
}

#[test]
fn nvjpeg_is_found_in_its_wheel_and_called() {
    let text = stdout(
        env!("CARGO_BIN_EXE_own_library"),
        "PYTHONPATH",
        cuda_api_pins::package("nvjpeg", "13.0").unwrap(),
    );
    assert!(text.starts_with("nvJPEG 13.0, from "), "{text}");
    assert!(
        text.ends_with("nvjpegGetProperty failed: NVJPEG_STATUS_INVALID_PARAMETER (2)\n"),
        "{text}"
    );
}
