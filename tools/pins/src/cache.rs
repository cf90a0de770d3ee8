//! The cache, whose entries are either whole or absent.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};

/// The cache: `$CUDA_API_CACHE`, else `cuda-api` in `$XDG_CACHE_HOME` or `~/.cache`.
pub fn cache() -> Result<PathBuf> {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let directory = set("CUDA_API_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(Path::new(&set("XDG_CACHE_HOME")?).join("cuda-api")))
        .or_else(|| Some(env::home_dir()?.join(".cache").join("cuda-api")))
        .context("there is no home directory for the cache; set CUDA_API_CACHE")?;
    Ok(path::absolute(directory)?)
}

/// Returns `entry`, first making it with `fill(scratch, contents)` if it is absent.
pub(crate) fn entry(
    entry: &Path,
    fill: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    if entry.exists() {
        return Ok(entry.into());
    }
    let beside = |suffix| {
        let mut path = entry.as_os_str().to_owned();
        path.push(suffix);
        PathBuf::from(path)
    };
    let unwritable = || format!("cannot write {}; CUDA_API_CACHE moves the cache", entry.display());

    fs::create_dir_all(entry.parent().unwrap_or(entry)).with_context(unwritable)?;
    let lock = File::create(beside(".lock")).with_context(unwritable)?;
    lock.lock().with_context(unwritable)?;
    if !entry.exists() {
        let scratch = beside(".partial");
        if scratch.exists() {
            // Its owner was killed, or it would still hold the lock.
            fs::remove_dir_all(&scratch).with_context(unwritable)?;
        }
        let contents = scratch.join("contents");
        fs::create_dir_all(&contents).with_context(unwritable)?;
        let made = fill(&scratch, &contents)
            .and_then(|()| fs::rename(&contents, entry).with_context(unwritable));
        made.and(fs::remove_dir_all(&scratch).with_context(unwritable))?;
    }
    Ok(entry.into())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn racing_callers_fill_once_and_all_see_the_whole() {
        let cache = tempfile::tempdir().unwrap();
        let fills = AtomicU32::new(0);
        let get = || {
            let made = entry(&cache.path().join("a-1.0"), |_, contents| {
                fills.fetch_add(1, Ordering::Relaxed);
                thread::sleep(Duration::from_millis(50));
                Ok(fs::write(contents.join("file"), "")?)
            });
            assert!(made.unwrap().join("file").exists());
        };
        thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(get))));
        assert_eq!(fills.into_inner(), 1);
    }

    #[test]
    fn a_failed_or_killed_attempt_leaves_nothing_behind() {
        let cache = tempfile::tempdir().unwrap();
        let path = cache.path().join("a");
        let failed = entry(&path, |_, contents| {
            fs::write(contents.join("half"), "")?;
            anyhow::bail!("offline")
        });
        assert_eq!(failed.unwrap_err().to_string(), "offline");
        assert!(!path.exists());

        fs::create_dir_all(cache.path().join("a.partial/contents/half")).unwrap();
        entry(&path, |_, _| Ok(())).unwrap();
        assert_eq!(fs::read_dir(path).unwrap().count(), 0);
    }
}
