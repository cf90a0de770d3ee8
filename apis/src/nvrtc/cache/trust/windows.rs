//! The user's profile.

use std::fs::{self, File, Metadata, Permissions};
use std::path::Path;
use std::{env, io};

pub(in crate::nvrtc::cache) const ADVICE: &str = "it must be inside your profile";

pub(in crate::nvrtc::cache) fn create_directory(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub(in crate::nvrtc::cache) fn entry_permissions() -> Option<Permissions> {
    None
}

/// Noting the time of its use needs the right to write.
pub(in crate::nvrtc::cache) fn open_entry(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path).or_else(|_| File::open(path))
}

/// Access lists are not read. Windows closes a profile to other users.
pub(in crate::nvrtc::cache) fn is_private(path: &Path, _: &Metadata) -> bool {
    let profile = env::home_dir().and_then(|profile| profile.canonicalize().ok());
    profile.zip(path.canonicalize().ok()).is_some_and(|(it, path)| path.starts_with(it))
}
