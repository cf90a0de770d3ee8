//! A Cargo project outside the checkout, as a user would have.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::shell;

pub(crate) struct Project(TempDir);

impl Project {
    /// A package called `user`. `manifest` continues its Cargo.toml after `[dependencies]`.
    pub(crate) fn new(manifest: &str) -> Result<Self> {
        let project = Self(TempDir::new()?);
        project.write("Cargo.toml", &format!("[package]\nname = 'user'\nedition = '2024'\n[dependencies]\n{manifest}\n[workspace]\n"))?;
        // With the workspace's versions, a result does not depend on what was published today.
        fs::copy(shell::root().join("Cargo.lock"), project.path("Cargo.lock"))?;
        Ok(project)
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) -> Result<()> {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs::write(path, text)?)
    }

    /// Cargo in this project, building into `target`.
    pub(crate) fn cargo(&self, target: &Path) -> Command {
        let mut cargo = shell::cargo();
        cargo
            .current_dir(self.0.path())
            .env("CARGO_TARGET_DIR", target)
            .env("CARGO_INCREMENTAL", "0");
        cargo
    }
}
