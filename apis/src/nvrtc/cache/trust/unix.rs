//! Owners and modes.

use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub(in crate::nvrtc::cache) const ADVICE: &str =
    "it must belong to you or to root, and be closed with `chmod go-w`";

pub(in crate::nvrtc::cache) fn create_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// The directory decides who can read, so that root can fill a cache for others.
pub(in crate::nvrtc::cache) fn entry_permissions() -> Option<Permissions> {
    Some(Permissions::from_mode(0o644))
}

/// Follows no link, and does not wait if it meets a pipe.
pub(in crate::nvrtc::cache) fn open_entry(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

/// Whether only this user and root can write to it.
pub(in crate::nvrtc::cache) fn is_private(_: &Path, metadata: &Metadata) -> bool {
    // SAFETY: it has no preconditions.
    let user = unsafe { libc::geteuid() };
    [user, 0].contains(&metadata.uid()) && metadata.mode() & 0o022 == 0
}
