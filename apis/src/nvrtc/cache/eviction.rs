//! Keeping a directory within its limits.

use std::cmp::Reverse;
use std::fs::{self, DirEntry};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::entry::{MAGIC, State};
use super::trust;

/// Each write lists the directory, which must stay quick however small the entries are.
const MAX_ENTRIES: usize = 10_000;

/// The writer of a partial file that is this old was killed.
const ABANDONED: Duration = Duration::from_secs(60 * 60);

/// Removes the entries that were unused for longest, and what killed writers left.
///
/// A partial file counts as an entry. If its writer is alive, that only fails to rename it.
pub(super) fn evict(directory: &Path, limit: u64) -> io::Result<()> {
    let mut files = Vec::from_iter(fs::read_dir(directory)?.flatten().filter_map(Candidate::new));
    files.sort_by_key(|file| Reverse(file.used));
    let mut total = 0_u64;
    for (index, file) in files.iter().enumerate() {
        total = total.saturating_add(file.size);
        if total > limit || index >= MAX_ENTRIES || file.is_abandoned() {
            // Another process may have been first.
            file.remove_if_ours().ok();
        }
    }
    Ok(())
}

/// A plain file with the name of an entry.
struct Candidate {
    path: PathBuf,
    state: State,
    size: u64,
    used: SystemTime,
}

impl Candidate {
    fn new(file: DirEntry) -> Option<Self> {
        let state = State::of(&file.file_name())?;
        let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Self {
            path: file.path(),
            state,
            size: metadata.len(),
            used: metadata.modified().ok()?,
        })
    }

    fn is_abandoned(&self) -> bool {
        self.state == State::Partial && self.used.elapsed().is_ok_and(|age| age > ABANDONED)
    }

    /// One of ours may end anywhere, if its writer was killed.
    fn remove_if_ours(&self) -> io::Result<()> {
        let mut start = Vec::new();
        trust::open_entry(&self.path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        if MAGIC.starts_with(&start) { fs::remove_file(&self.path) } else { Ok(()) }
    }
}
