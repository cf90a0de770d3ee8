//! Which directory holds the cache.

use std::env;
use std::path::{Path, PathBuf};

use super::directory::Directory;
use super::trust;
use crate::{Error, Result};

const VARIABLE: &str = "CUDA_API_KERNEL_CACHE";

#[derive(Clone, Debug)]
pub(in crate::nvrtc) enum Location {
    /// What the variable names, or else the user's own cache.
    Environment,
    Named(PathBuf),
    Off,
}

impl Location {
    /// The directory, unless there is to be none or it cannot be made.
    pub(super) fn open(&self, limit: u64) -> Result<Option<Directory>> {
        match self {
            Self::Off => Ok(None),
            Self::Named(path) => Directory::open(path, limit),
            Self::Environment if trust::is_privileged() => Ok(None),
            Self::Environment => match variable(VARIABLE) {
                Some(path) if path == Path::new("off") => Ok(None),
                Some(path) if path.is_absolute() => Directory::open(&path, limit),
                Some(path) => Err(Error::invalid_argument(format_args!(
                    "{VARIABLE} must be an absolute path or `off`, but is `{}`",
                    path.display()
                ))),
                // Nobody asked for this one, so its refusal must not stop the program.
                None => Ok(per_user().and_then(|path| Directory::open(&path, limit).ok()?)),
            },
        }
    }
}

fn per_user() -> Option<PathBuf> {
    let absolute = |name| variable(name).filter(|path| path.is_absolute());
    let caches = if cfg!(windows) {
        absolute("LOCALAPPDATA")
    } else {
        absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
    };
    Some(caches?.join("cuda-api").join("kernels"))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
