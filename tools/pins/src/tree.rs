//! Finding things in an unpacked package.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

/// Everything but the directories under `root`, relative to it and in order.
pub(crate) fn files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut directories = vec![PathBuf::new()];
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(root.join(&directory))? {
            let entry = entry?;
            let path = directory.join(entry.file_name());
            if entry.file_type()?.is_dir() {
                directories.push(path);
            } else {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The name by which a file of a package is included, if it is a header.
pub(crate) fn header(path: &Path) -> Option<&Path> {
    let include = path.ancestors().find(|parent| parent.ends_with("include"))?;
    let name = path.strip_prefix(include).ok()?;
    (!name.ends_with("__init__.py")).then_some(name)
}

pub(crate) fn copy_headers(root: &Path, include: &Path) -> Result<()> {
    for file in files(root)? {
        if let Some(name) = header(&file) {
            let copy = include.join(name);
            fs::create_dir_all(copy.parent().unwrap_or(include))?;
            fs::copy(root.join(&file), copy)?;
        }
    }
    Ok(())
}

/// Gives each file under `from` a second name under `to`, unless that is taken.
pub(crate) fn link(from: &Path, to: &Path) -> Result<()> {
    for file in files(from)? {
        let (original, link) = (from.join(&file), to.join(&file));
        fs::create_dir_all(link.parent().unwrap_or(to))?;
        if !link.exists() && fs::hard_link(&original, &link).is_err() {
            fs::copy(original, link)?;
        }
    }
    Ok(())
}

/// The soname is the shortest numbered name. conda links it into `lib/` from a deeper directory.
pub(crate) fn find_library(root: &Path, stem: &str) -> Result<Option<PathBuf>> {
    let (unnumbered, windows) = (format!("lib{stem}.so"), format!("{stem}64_"));
    let ranked = files(root)?.into_iter().filter_map(|file| {
        let name = file.file_name()?.to_str()?.to_lowercase();
        let fits =
            name.starts_with(&unnumbered) || name.starts_with(&windows) && name.ends_with(".dll");
        let rank = (name == unnumbered, name.len(), Reverse(file.iter().count()));
        (fits && root.join(&file).exists()).then_some((rank, file))
    });
    Ok(ranked.min().map(|(_, file)| root.join(file)))
}

pub(crate) fn add_soname(root: &Path, soname: &str) -> Result<()> {
    let stem = soname.trim_start_matches("lib").split(".so").next();
    let library = find_library(root, stem.unwrap_or(soname))?
        .with_context(|| format!("it holds no library to name {soname}"))?;
    fs::copy(&library, library.with_file_name(soname))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_library_is_found_under_its_soname() {
        let cases: [(&str, &[&str]); 5] = [
            ("nvrtc", &["libnvrtc.so.12", "libnvrtc.alt.so.12", "libnvrtc-builtins.so.12.9"]),
            ("nvrtc", &["nvrtc64_120_0.dll", "nvrtc64_120_0.alt.dll"]),
            ("cuda", &["libcuda.so.1", "libcuda.so", "libcuda.so.535.1", "libcudart.so.1"]),
            ("nvjitlink", &["libnvJitLink.so.12"]),
            ("nvvm", &["libnvvm.so"]),
        ];
        for (stem, names) in cases {
            let root = tempfile::tempdir().unwrap();
            for name in names {
                fs::write(root.path().join(name), "").unwrap();
            }
            let found = find_library(root.path(), stem).unwrap();
            assert_eq!(found, Some(root.path().join(names[0])));
        }
    }
}
