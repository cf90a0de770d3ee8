//! Reading and writing the entries of one directory.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::entry::{self, EXTENSION, PARTIAL_EXTENSION};
use super::key::Key;
use super::{eviction, trust};
use crate::nvrtc::compiler::unit::Compiled;
use crate::{CodeKind, Error, Result};

/// A directory that no other user can write to.
pub(super) struct Directory {
    path: PathBuf,
    limit: u64,
}

impl Directory {
    /// Gives nothing if the directory cannot be made, and an error if it cannot be trusted.
    pub(super) fn open(path: &Path, limit: u64) -> Result<Option<Self>> {
        let Ok(metadata) = trust::create_directory(path).and_then(|()| fs::metadata(path)) else {
            return Ok(None);
        };
        if !trust::is_private(path, &metadata) {
            return Err(Error::invalid_argument(format_args!(
                "other users could put code into the cache directory {}: {}",
                path.display(),
                trust::ADVICE,
            )));
        }
        Ok(Some(Self { path: path.to_owned(), limit }))
    }

    pub(super) fn load(&self, key: &Key, kind: CodeKind) -> Option<Compiled> {
        let path = self.entry(key);
        let mut file = trust::open_entry(&path).ok()?;
        // Whoever can write to a directory further up may have swapped ours since it was checked.
        let metadata = file.metadata().ok().filter(|it| trust::is_private(&path, it))?;
        if !metadata.is_file() || metadata.len() > self.limit {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        // SAFETY: only this user and root can have written the file.
        let compiled = unsafe { entry::decode(&bytes, key, kind) }?;
        // Eviction goes by this time. A cache that is read-only serves without it.
        file.set_modified(SystemTime::now()).ok();
        Some(compiled)
    }

    pub(super) fn store(&self, key: &Key, compiled: &Compiled) -> io::Result<()> {
        let bytes = entry::encode(key, compiled);
        if bytes.len() as u64 > self.limit {
            return Ok(());
        }
        let written = self.write(key, &bytes);
        eviction::evict(&self.path, self.limit).and(written)
    }

    /// Nothing is flushed, since the checksum exposes what a loss of power leaves.
    fn write(&self, key: &Key, bytes: &[u8]) -> io::Result<()> {
        let (prefix, suffix) = (format!("{key}."), format!(".{PARTIAL_EXTENSION}"));
        let mut builder = tempfile::Builder::new();
        if let Some(permissions) = trust::entry_permissions() {
            builder.permissions(permissions);
        }
        let mut partial = builder.prefix(&prefix).suffix(&suffix).tempfile_in(&self.path)?;
        partial.write_all(bytes)?;
        partial.persist(self.entry(key))?;
        Ok(())
    }

    fn entry(&self, key: &Key) -> PathBuf {
        self.path.join(format!("{key}.{EXTENSION}"))
    }
}
