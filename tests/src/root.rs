//! The directory that stands for a machine's `/`, and the fake libraries in it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// Names the C compiler, where the tests run on another architecture than it does.
const COMPILER: &str = "CUDA_API_TEST_CC";

const PRELUDE: &str =
    "#include <errno.h>\n#include <stddef.h>\n#include <stdlib.h>\n#include <string.h>\n#line 1\n";

/// A case's files.
pub struct Root(PathBuf);

impl Root {
    /// The directory that a case's `LD_LIBRARY_PATH` names.
    pub const LOADER_PATH: &str = "loader-path";

    /// A root at the absolute `path`.
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// The absolute form of a path below the root.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.join(relative).components().collect()
    }

    /// The path of a library on the loader's path.
    pub fn library(&self, soname: &str) -> PathBuf {
        self.path(Self::LOADER_PATH).join(soname)
    }

    /// Like [`path`](Self::path), and creates the directories above it.
    pub fn place(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Writes a file.
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.place(relative);
        fs::write(&path, contents).unwrap();
        path
    }

    /// Builds C `source` into a library whose soname is its file's name.
    pub fn fake(&self, relative: impl AsRef<Path>, source: &str) -> PathBuf {
        self.fake_with(relative, source, &[])
    }

    /// Like [`fake`](Self::fake), with more arguments for the compiler, such as libraries to link to.
    pub fn fake_with(
        &self,
        relative: impl AsRef<Path>,
        source: &str,
        arguments: &[&OsStr],
    ) -> PathBuf {
        let path = self.place(relative);
        let mut compiler = Command::new(env::var_os(COMPILER).unwrap_or_else(|| "cc".into()))
            .args(["-shared", "-fPIC", "-w", "-x", "c", "-", "-x", "none", "-o"])
            .arg(&path)
            .args(["-Xlinker", "-soname", "-Xlinker"])
            .arg(path.file_name().unwrap())
            .args(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .expect("fake libraries need a C compiler");
        write!(compiler.stdin.take().unwrap(), "{PRELUDE}{source}").unwrap();
        assert!(compiler.wait().unwrap().success(), "cannot compile {}", path.display());
        path
    }
}
