//! The record of a search.

use std::error::Error;
use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use crate::VersionRange;

/// A step of the search. The variants are in the order in which the steps are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The file given to [`Library::set_file`](crate::Library::set_file).
    NamedFile,
    /// The file in `CUDA_API_LIB_<NAME>`.
    FileVariable,
    /// A copy that was already in the process.
    Resident,
    /// A directory given to [`Search::directory`](super::Search::directory).
    NamedDirectory,
    /// A directory in `CUDA_API_PATH`.
    PathVariable,
    /// The executable's directory.
    Executable,
    /// The installation that another CUDA library in the process came from.
    Installation,
    /// NVIDIA's wheels in the active Python environment.
    Python,
    /// The active conda environment.
    Conda,
    /// A directory in `LD_LIBRARY_PATH`, or in `PATH` on Windows.
    LibraryPath,
    /// The toolkit in `CUDA_HOME` or `CUDA_PATH`.
    CudaHome,
    /// Where the system's loader would look: the program's run path, the loader's cache, and the
    /// default directories. For the driver, WSL's directory comes first.
    SystemLoader,
    /// A place where installers usually put the library.
    UsualPlace,
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NamedFile => "file named by the program",
            Self::FileVariable => "CUDA_API_LIB_*",
            Self::Resident => "already in the process",
            Self::NamedDirectory => "directory named by the program",
            Self::PathVariable => "CUDA_API_PATH",
            Self::Executable => "beside the executable",
            Self::Installation => "beside another CUDA library",
            Self::Python => "Python environment",
            Self::Conda => "conda environment",
            Self::LibraryPath if cfg!(windows) => "PATH",
            Self::LibraryPath => "LD_LIBRARY_PATH",
            Self::CudaHome => "CUDA_HOME or CUDA_PATH",
            Self::SystemLoader => "system loader",
            Self::UsualPlace => "usual place",
        })
    }
}

/// Why a place was passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// The library is not there.
    Absent,
    /// The path is relative, and the working directory is never searched.
    Relative,
    /// The system refused to read it, in these words.
    Unreadable(String),
    /// It is a link to nothing.
    BrokenLink,
    /// It is a directory, a pipe or a device.
    NotAFile,
    /// It has no bytes.
    Empty,
    /// It ends before its headers say it does.
    Truncated,
    /// Its headers contradict each other, or it ends in zeros where they should be.
    Damaged,
    /// It is some other kind of file.
    NotALibrary,
    /// It was built for another processor.
    WrongArchitecture,
    /// It is the toolkit's stand-in for linking, whose functions all fail.
    Stub,
    /// It is some other library, as the text explains.
    WrongLibrary(String),
    /// It belongs to another CUDA major than the pinned one.
    #[non_exhaustive]
    WrongMajor {
        /// The releases that it may belong to.
        found: VersionRange,
        /// The pinned major.
        pinned: u32,
    },
    /// Its major is newer than any that the declarations were checked against.
    Unexamined(u32),
    /// A file that it needs is unusable.
    #[non_exhaustive]
    Dependency {
        /// That file.
        path: PathBuf,
        /// What is wrong with it.
        reason: Box<Rejection>,
    },
    /// The loader refused it, while another copy of a file that it needs was in the process.
    #[non_exhaustive]
    Conflict {
        /// The copy in its own installation.
        wanted: PathBuf,
        /// The copy in the process.
        resident: PathBuf,
        /// The loader's words.
        message: String,
    },
    /// The loader refused it, in these words.
    WouldNotLoad(String),
}

impl Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("not there"),
            Self::Relative => f.write_str("a relative path, which is never searched"),
            Self::Unreadable(message) => write!(f, "cannot be read: {message}"),
            Self::BrokenLink => f.write_str("a broken link"),
            Self::NotAFile => f.write_str("not a regular file"),
            Self::Empty => f.write_str("an empty file"),
            Self::Truncated => f.write_str("cut short"),
            Self::Damaged => f.write_str("damaged"),
            Self::NotALibrary => f.write_str("not a shared library"),
            Self::WrongArchitecture => f.write_str("built for another architecture"),
            Self::Stub => f.write_str("a link stub, not the real library"),
            Self::WrongLibrary(which) => write!(f, "another library: {which}"),
            Self::WrongMajor { found, pinned } => {
                write!(f, "belongs to CUDA {found}, but CUDA {pinned} is pinned")
            }
            Self::Unexamined(major) => write!(
                f,
                "major version {major} is newer than this program knows \
                 (CUDA_API_ALLOW_UNEXAMINED=1 tries it anyway)"
            ),
            Self::Dependency { path, reason } => write!(f, "needs {}: {reason}", path.display()),
            Self::Conflict { wanted, resident, message } => write!(
                f,
                "needs {}, but {} is already loaded in its place: {message}",
                wanted.display(),
                resident.display()
            ),
            Self::WouldNotLoad(message) => write!(f, "found, but would not load: {message}"),
        }
    }
}

impl Error for Rejection {}

impl Rejection {
    /// Turns the reason against the file at `path` into one against a library that needs it.
    pub(super) fn in_dependency(self, path: PathBuf) -> Self {
        Self::Dependency { path, reason: Box::new(self) }
    }

    /// Whether the system's loader might crash or hang on such a file, where we would not.
    pub(super) fn is_hazard(&self) -> bool {
        matches!(self, Self::Truncated | Self::Damaged | Self::NotAFile)
    }

    pub(crate) fn from_io(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Absent,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// A directory or a file that the search passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    path: PathBuf,
    origin: Origin,
    reason: Rejection,
    is_candidate: bool,
}

impl Attempt {
    pub(super) fn new(path: PathBuf, origin: Origin, reason: Rejection) -> Self {
        Self { path, origin, reason, is_candidate: false }
    }

    pub(super) fn of_file(path: PathBuf, origin: Origin, reason: Rejection) -> Self {
        Self { is_candidate: reason != Rejection::Absent, path, origin, reason }
    }

    /// Whether something stood in the library's own place and was rejected. Otherwise nothing was
    /// there, or the place itself could not be searched.
    pub fn is_candidate(&self) -> bool {
        self.is_candidate
    }

    /// The file, or the directory that has no such file. `*` stands for any version.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The step of the search that led there.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Why it was passed over.
    pub fn reason(&self) -> &Rejection {
        &self.reason
    }
}

impl Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.path.display(), self.origin, self.reason)
    }
}
