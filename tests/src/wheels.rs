//! Installations of the real NVRTC with its headers, made of links into the pinned wheels.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::{Case, pinned};

/// The wheels that a kernel with `cuda_fp16.h` and libcu++ needs.
pub const WITH_HEADERS: &[&str] = &["nvrtc", "cudart", "cccl"];

/// Where [`Case::wheels`] installs, below the root.
pub const SITE_PACKAGES: &str = "venv/lib/python3.12/site-packages";

impl Case {
    /// Installs pinned wheels of one release into an active virtual environment.
    pub fn wheels(self, packages: &[&str], release: &str) -> Self {
        self.prepare(|root| install(packages, release, &root.path(SITE_PACKAGES)))
            .path("VIRTUAL_ENV", "venv")
    }
}

/// Does what `pip install --target` would.
pub fn install(packages: &[&str], release: &str, site_packages: &Path) {
    for package in packages {
        let component = component(package, release);
        let installed = site_packages.join("nvidia").join(component.file_name().unwrap());
        for part in ["lib", "include"] {
            link_all(&component.join(part), &installed.join(part));
        }
    }
}

/// Lays the same files out as other installers do, with one directory of each kind.
pub fn spread(packages: &[&str], release: &str, libraries: &Path, headers: &Path) {
    link_all(pinned("nvrtc", release).parent().unwrap(), libraries);
    for package in packages {
        link_all(&component(package, release).join("include"), headers);
    }
}

/// The one directory that a wheel has below `nvidia`.
fn component(package: &str, release: &str) -> PathBuf {
    let root = cuda_api_pins::package(package, release).unwrap_or_else(|error| panic!("{error:#}"));
    let entries = fs::read_dir(root.join("nvidia")).unwrap();
    entries.map(|entry| entry.unwrap().path()).find(|path| path.is_dir()).unwrap()
}

fn link_all(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).into_iter().flatten().map(Result::unwrap) {
        let link = to.join(entry.file_name());
        if !link.exists() {
            symlink(entry.path(), link).unwrap();
        }
    }
}
