//! `nvrtc::Compiler`, CUDA's headers and the cache, on the real NVRTC.

#![cfg(target_os = "linux")]

mod cache;
mod declared;
#[cfg(feature = "doubles")]
mod doubles;
mod headers;
mod keys;
mod locale;
mod settings;
mod targets;

use std::fs;
use std::path::{Path, PathBuf};

use cuda_api::nvrtc::Compiler;
use cuda_api::{DeviceCode, Result};
use cuda_api_tests::Case;

const KERNEL: &str = r#"extern "C" __global__ void run(int *x) { *x = 1; }"#;

/// A machine with only the quickest NVRTC.
fn machine() -> Case {
    Case::new().real("nvrtc", "13.0")
}

fn for_ptx() -> Compiler {
    Compiler::for_architecture(8, 0).force_ptx()
}

/// A kernel that stores `value`, after `preamble`.
fn storing(preamble: &str, value: &str) -> String {
    format!("{preamble}\nextern \"C\" __global__ void run(int *x) {{ *x = {value}; }}")
}

#[track_caller]
fn assert_holds(code: Result<DeviceCode>, expected: &str) {
    let code = code.unwrap();
    let text = code.as_ptx().unwrap();
    assert!(text.contains(expected), "no `{expected}` in\n{text}");
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "no `{expected}` in\n{message}");
}

/// What a directory holds, in order. One that does not exist holds nothing.
fn files(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.sort();
    files
}
