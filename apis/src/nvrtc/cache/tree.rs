//! Listing an include directory.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::entry::State;

// Past these, reading the directory would take longer than most compilations.
const MAX_NAMES: usize = 10_000;
const MAX_BYTES: u64 = 64 << 20;

/// Every file below `root`, relative to it and in order. Links are followed, as NVRTC follows them.
///
/// Gives nothing if the directory is too large, cannot be read, or holds something like a pipe.
pub(super) fn files(root: &Path) -> Option<Vec<PathBuf>> {
    let (mut files, mut directories) = (Vec::new(), vec![PathBuf::new()]);
    let (mut names, mut bytes) = (0, 0_u64);
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(root.join(&directory)).ok()? {
            let name = entry.ok()?.file_name();
            // The cache may be in there.
            if State::of(&name).is_some() {
                continue;
            }
            let path = directory.join(name);
            match fs::metadata(root.join(&path)) {
                Ok(metadata) if metadata.is_dir() => directories.push(path),
                Ok(metadata) if metadata.is_file() => {
                    bytes = bytes.saturating_add(metadata.len());
                    files.push(path);
                }
                // A broken link is as good as no file.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                _ => return None,
            }
            names += 1;
            if names > MAX_NAMES || bytes > MAX_BYTES {
                return None;
            }
        }
    }
    files.sort();
    Some(files)
}
