//! Sources of fake libraries, and what the tests ask about a search.

use std::ffi::{CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cuda_api::Library;
use cuda_api::search::{Attempt, Origin, Rejection};
use cuda_api_tests::Root;

pub(crate) const SITE: &str = "venv/lib/python3.12/site-packages";

/// Creates the file `loaded` below the root, if the library's initialisers ever run.
pub(crate) const TELLTALE: &str = "#include <fcntl.h>
    __attribute__((constructor)) static void tell(void) { creat(\"loaded\", 0644); }\n";

pub(crate) const NVML: &str = "int nvmlInit_v2(void) { return 0; }";

pub(crate) fn multiarch(below: &str) -> String {
    format!("usr/lib/{}-linux-gnu/{below}", env::consts::ARCH)
}

/// A function that writes one `int` and returns 0.
pub(crate) fn reports(function: &str, value: u32) -> String {
    format!("int {function}(int *value) {{ *value = {value}; return 0; }}\n")
}

/// A function that writes a major and a minor and returns 0.
pub(crate) fn versioned(function: &str, major: u32, minor: u32) -> String {
    format!("int {function}(int *a, int *b) {{ *a = {major}; *b = {minor}; return 0; }}\n")
}

pub(crate) fn nvrtc(major: u32, minor: u32) -> String {
    versioned("nvrtcVersion", major, minor)
}

pub(crate) fn driver(major: u32) -> String {
    reports("cuDriverGetVersion", major * 1000)
}

pub(crate) fn cudart(major: u32) -> String {
    reports("cudaRuntimeGetVersion", major * 1000)
}

/// Loads `library`, and checks where it came from.
#[track_caller]
pub(crate) fn assert_found(library: &'static Library, path: PathBuf, origin: Origin) {
    let loaded = library.load().unwrap_or_else(|error| panic!("{error:#}"));
    assert_eq!((loaded.path(), loaded.origin()), (path.as_path(), origin));
}

/// Why the search for `library` passed over `path`, whether or not it went on to find a copy.
#[track_caller]
pub(crate) fn reason(library: &'static Library, path: impl AsRef<Path>) -> Rejection {
    let attempts: Vec<Attempt> = match library.load() {
        Ok(loaded) => loaded.attempts().into(),
        Err(error) => error.attempts().into(),
    };
    let attempt = attempts.iter().find(|attempt| attempt.path() == path.as_ref());
    attempt.unwrap_or_else(|| panic!("not among {attempts:#?}")).reason().clone()
}

/// Calls `int function(void)` in `library`.
pub(crate) fn call(library: &'static Library, function: &str) -> c_int {
    let exports = library.load().unwrap_or_else(|error| panic!("{error:#}")).exports();
    // SAFETY: the tests give their fakes' functions that signature.
    unsafe { exports.get::<unsafe extern "C" fn() -> c_int>(function).unwrap()() }
}

pub(crate) fn is_mapped(path: impl AsRef<Path>) -> bool {
    let path = fs::canonicalize(path).unwrap();
    fs::read_to_string("/proc/self/maps").unwrap().contains(path.to_str().unwrap())
}

/// Keeps the first half of a file.
pub(crate) fn cut(path: &Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
}

pub(crate) fn pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

pub(crate) fn link(root: &Root, relative: impl AsRef<Path>, target: impl AsRef<Path>) {
    std::os::unix::fs::symlink(target, root.place(relative)).unwrap();
}

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    pub(crate) fn dlclose(handle: *mut c_void) -> c_int;
}

/// Loads a library as some other part of the program would: lazily, and unknown to the search.
pub(crate) fn open(path: impl AsRef<Path>) -> *mut c_void {
    let path = CString::new(path.as_ref().as_os_str().as_bytes()).unwrap();
    // SAFETY: the test chose the file.
    let handle = unsafe { dlopen(path.as_ptr(), 1) };
    assert!(!handle.is_null(), "cannot open {path:?}");
    handle
}
