//! Directories whose names hold a version, such as `lib/python*/site-packages`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::version::digits;

/// A path from outside, which is taken literally, and then components of ours, which may end in `*`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern {
    base: PathBuf,
    /// Empty, or starting with a wildcard.
    rest: Vec<&'static str>,
}

impl Pattern {
    pub(super) fn literal(base: impl Into<PathBuf>) -> Self {
        Self { base: base.into(), rest: Vec::new() }
    }

    /// Appends components that are separated by `/` on every platform.
    pub(super) fn join(&self, components: &'static str) -> Self {
        let mut joined = self.clone();
        for component in components.split('/') {
            if joined.rest.is_empty() && !component.ends_with('*') {
                joined.base.push(component);
            } else {
                joined.rest.push(component);
            }
        }
        joined
    }

    /// The pattern as a report shows it.
    pub(super) fn to_path(&self) -> PathBuf {
        self.rest.iter().fold(self.base.clone(), |path, component| path.join(component))
    }

    /// The paths that match, with the highest versions first. They need not exist.
    pub(super) fn expand(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.base.clone()];
        for component in &self.rest {
            match component.strip_suffix('*') {
                Some(prefix) => {
                    paths = paths.iter().flat_map(|path| versions(path, prefix)).collect()
                }
                None => paths.iter_mut().for_each(|path| path.push(component)),
            }
        }
        paths
    }
}

/// The entries of `directory` that are `prefix` and then a number, highest first.
fn versions(directory: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut found: Vec<(Vec<u32>, PathBuf)> = Vec::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let suffix = name.to_str().and_then(|name| name.strip_prefix(prefix));
        if let Some(suffix) =
            suffix.filter(|suffix| suffix.starts_with(|c: char| c.is_ascii_digit()))
        {
            let numbers: Vec<u32> =
                suffix.split(|c: char| !c.is_ascii_digit()).filter_map(digits).collect();
            let place = found.partition_point(|(other, _)| *other > numbers);
            found.insert(place, (numbers, entry.path()));
        }
    }
    found.into_iter().map(|(_, path)| path).collect()
}
