//! Where each kind of installation keeps a library.

use std::path::{Path, PathBuf};

use super::pattern::Pattern;
use crate::Library;
use crate::sys::Os;

/// The directories of one library on one platform.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub(super) library: &'a Library,
    pub(super) os: Os,
    pub(super) is_arm: bool,
}

impl Layout<'_> {
    /// Debian's name for the architecture.
    pub(super) fn triplet(self) -> &'static str {
        if self.is_arm { "aarch64-linux-gnu" } else { "x86_64-linux-gnu" }
    }

    /// Below `site-packages`: CUDA 13's shared directory, then the library's own.
    pub(super) fn wheels(self, site_packages: &Pattern) -> Vec<Pattern> {
        let shared = match (self.os, self.is_arm) {
            (Os::Windows, false) => "nvidia/cu13/bin/x86_64",
            (Os::Windows, true) => "nvidia/cu13/bin/arm64",
            _ => "nvidia/cu13/lib",
        };
        let own = self.library.wheel_directory.map(|directory| match directory.rsplit_once('/') {
            Some((component, _)) if self.os == Os::Windows => {
                site_packages.join(component).join("bin")
            }
            _ => site_packages.join(directory),
        });
        [site_packages.join(shared)].into_iter().chain(own).collect()
    }

    /// Below the prefix of a Python installation or a virtual environment.
    pub(super) fn python(self, prefix: &Pattern) -> Vec<Pattern> {
        let site_packages =
            if self.os == Os::Windows { "Lib/site-packages" } else { "lib/python*/site-packages" };
        self.wheels(&prefix.join(site_packages))
    }

    /// Below the root of a toolkit.
    pub(super) fn toolkit(self, root: &Pattern) -> Vec<Pattern> {
        let (main, nested): (&[&str], &[&str]) = match (self.os, self.is_arm) {
            (Os::Windows, _) => (&["bin/x64", "bin"], &["bin/x64", "bin", "lib64"]),
            (_, false) => (&["lib64", "lib", "targets/x86_64-linux/lib"], &["lib64"]),
            (_, true) => (
                &["lib64", "lib", "targets/sbsa-linux/lib", "targets/aarch64-linux/lib"],
                &["lib64"],
            ),
        };
        let mut directories: Vec<Pattern> =
            main.iter().map(|directory| root.join(directory)).collect();
        if let Some(folder) = self.library.toolkit_directory {
            directories.extend(nested.iter().map(|directory| root.join(folder).join(directory)));
        }
        directories
    }

    /// Below the prefix of a conda environment.
    pub(super) fn conda(self, prefix: &Pattern) -> Vec<Pattern> {
        if self.os != Os::Windows {
            return self.toolkit(prefix);
        }
        let mut directories = self.toolkit(&prefix.join("Library"));
        directories.push(prefix.join("bin"));
        directories
    }

    /// The installation that the library file at `path` belongs to.
    pub(super) fn around(self, path: &Path) -> Vec<Pattern> {
        let Some(directory) = path.parent() else {
            return Vec::new();
        };
        let mut directories = vec![Pattern::literal(directory)];
        let others = match site_packages_of(directory) {
            Some(site_packages) => self.wheels(&Pattern::literal(site_packages)),
            None => toolkit_of(directory)
                .map_or_else(Vec::new, |root| self.toolkit(&Pattern::literal(root))),
        };
        directories.extend(others.into_iter().filter(|other| other.to_path() != directory));
        directories
    }
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| names.contains(&name))
}

/// The directory that holds `nvidia`, if `directory` is part of a wheel.
pub(super) fn site_packages_of(directory: &Path) -> Option<&Path> {
    let is_library_directory = is_named(directory, &["lib", "lib64", "bin", "x86_64", "arm64"]);
    let mut above = directory.ancestors().skip(2).take(2);
    above.find(|ancestor| is_library_directory && is_named(ancestor, &["nvidia"]))?.parent()
}

/// The root of the toolkit, if `directory` is laid out as one's library directory.
fn toolkit_of(directory: &Path) -> Option<PathBuf> {
    let directory = if is_named(directory, &["x64"]) { directory.parent()? } else { directory };
    let owner = directory.parent().filter(|_| is_named(directory, &["lib64", "lib", "bin"]))?;
    let root = match owner.parent() {
        Some(above) if is_named(above, &["targets", "extras"]) => above.parent()?,
        Some(above) if is_named(owner, &["nvvm"]) => above,
        _ => owner,
    };
    Some(root.to_owned())
}
