//! Replacing the output directory in one step, so that a failure leaves it as it was.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::text;
use super::tree::{Files, MARK};

/// The new output, formatted, waiting beside the old.
pub(super) struct Staged {
    scratch: TempDir,
    output: PathBuf,
}

impl Staged {
    pub(super) fn new(output: &Path, files: &Files) -> Result<Self> {
        // A link to the directory must stay a link.
        let output = output.canonicalize().or_else(|_| path::absolute(output))?;
        // Staying nearby keeps the move on one file system, and the project's rustfmt.toml in force.
        let parent = output.ancestors().skip(1).find(|path| path.is_dir());
        let parent = parent.context("the output must be inside a directory")?;
        let scratch = (tempfile::Builder::new().prefix(".cuda-api-import").tempdir_in(parent))
            .with_context(|| format!("cannot write in {}", parent.display()))?;
        let staged = Self { scratch, output };
        for (name, source) in files {
            write(&staged.directory().join(name), source)?;
        }
        format(&staged.directory().join("mod.rs"))?;
        Ok(staged)
    }

    fn directory(&self) -> PathBuf {
        self.scratch.path().join("new")
    }

    /// The files that [`Self::commit`] would add, change or remove.
    pub(super) fn changes(&self) -> Result<Vec<PathBuf>> {
        let (old, new) = (read_tree(&self.output)?, read_tree(&self.directory())?);
        if let Some((name, _)) = old.iter().find(|(_, text)| !text.starts_with(MARK)) {
            bail!(
                "{} is not generated, and would be lost: give the output a directory of its own",
                self.output.join(name).display()
            );
        }
        let removed = old.keys().filter(|name| !new.contains_key(*name));
        let changed = new.keys().filter(|name| old.get(*name) != new.get(*name));
        Ok(changed.chain(removed).map(|name| self.output.join(name)).collect())
    }

    pub(super) fn commit(mut self) -> Result<()> {
        let old = self.scratch.path().join("old");
        let context = || format!("cannot replace {}", self.output.display());
        let had_output = self.output.exists();
        if had_output {
            fs::rename(&self.output, &old).with_context(context)?;
        } else if let Some(parent) = self.output.parent() {
            fs::create_dir_all(parent).with_context(context)?;
        }
        let moved = fs::rename(self.directory(), &self.output).with_context(context);
        if moved.is_err() && had_output && fs::rename(&old, &self.output).is_err() {
            self.scratch.disable_cleanup(true);
            return moved.with_context(|| format!("the old output is in {}", old.display()));
        }
        moved
    }
}

/// One file, written in full beside the path that it will replace.
pub(super) struct StagedFile {
    scratch: TempDir,
    path: PathBuf,
}

impl StagedFile {
    /// `None` if the file already holds `contents`.
    pub(super) fn new(path: &Path, contents: &str) -> Result<Option<Self>> {
        if path.exists() && read_text(path)? == contents {
            return Ok(None);
        }
        let path = path::absolute(path)?;
        let scratch = tempfile::tempdir_in(path.parent().unwrap_or(&path))
            .with_context(|| format!("cannot write {}", path.display()))?;
        write(&scratch.path().join("new"), contents)?;
        Ok(Some(Self { scratch, path }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn commit(self) -> Result<()> {
        fs::rename(self.scratch.path().join("new"), &self.path)
            .with_context(|| format!("cannot replace {}", self.path.display()))
    }
}

fn write(path: &Path, contents: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, contents))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn format(root: &Path) -> Result<()> {
    let rustfmt = env::var_os("RUSTFMT").unwrap_or_else(|| "rustfmt".into());
    let output = (Command::new(rustfmt).args(["--edition", "2024"]).arg(root).output())
        .context("cannot run rustfmt: install it with `rustup component add rustfmt`")?;
    ensure!(
        output.status.success(),
        "rustfmt refuses the generated code:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// A checkout on Windows may have changed the line endings, which is no difference.
fn read_text(path: &Path) -> Result<String> {
    let bytes = text::read(path)?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn read_tree(root: &Path) -> Result<Files> {
    let context = || format!("cannot read the directory {}", root.display());
    let mut files = BTreeMap::new();
    let entries = match fs::read_dir(root) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(files),
        entries => entries.with_context(context)?,
    };
    for entry in entries {
        let entry = entry.with_context(context)?;
        let name = PathBuf::from(entry.file_name());
        if entry.file_type()?.is_dir() {
            let inner = read_tree(&entry.path())?;
            files.extend(inner.into_iter().map(|(path, text)| (name.join(path), text)));
        } else {
            files.insert(name, read_text(&entry.path())?);
        }
    }
    Ok(files)
}
