//! The message for a search that found nothing.

use std::fmt::{self, Display};

use super::{Attempt, Origin, Rejection};
use crate::library::Package;
use crate::sys::Os;
use crate::{ErrorKind, Library};

pub(crate) struct NotFound {
    pub(super) library: &'static Library,
    pub(crate) attempts: Vec<Attempt>,
    pub(super) major: Option<u32>,
}

impl NotFound {
    pub(crate) fn kind(&self) -> ErrorKind {
        match self.nearest_miss().map(Attempt::reason) {
            Some(Rejection::Unexamined(_)) => ErrorKind::UnsupportedVersion,
            _ => ErrorKind::LibraryNotFound,
        }
    }

    /// The first file that was there but would not do.
    fn nearest_miss(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| match attempt.reason() {
            Rejection::Absent | Rejection::Relative => false,
            // A closed directory on some search path says nothing about this library.
            Rejection::Unreadable(_) => attempt
                .path()
                .file_name()
                .and_then(|name| self.library.file(name.to_str()?))
                .is_some(),
            _ => true,
        })
    }

    fn advise(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variable = self.library.variable();
        match (self.library.package, self.major) {
            _ if self.library.is_system => {
                f.write_str("install the NVIDIA driver, or give this container the GPU")
            }
            (None, _) => write!(f, "install it, or set {variable} to its file"),
            (Some(Package { cuda_12, .. }), Some(major @ ..=12)) => {
                let package = cuda_12
                    .strip_suffix("12")
                    .map_or(cuda_12.to_owned(), |stem| format!("{stem}{major}"));
                write!(f, "install the CUDA {major} toolkit, or run `pip install {package}`")
            }
            (Some(Package { cuda_13, .. }), Some(major)) => {
                write!(f, "install the CUDA {major} toolkit, or run `pip install {cuda_13}`")
            }
            (Some(Package { cuda_12, cuda_13 }), None) => {
                write!(
                    f,
                    "install the CUDA toolkit, or run `pip install {cuda_13}` (for CUDA 12, {cuda_12})"
                )
            }
        }
    }

    fn summarise(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.library.title();
        match self.attempts.as_slice() {
            [named] if matches!(named.origin(), Origin::NamedFile | Origin::FileVariable) => {
                let source = match named.origin() {
                    Origin::FileVariable => self.library.variable(),
                    _ => "the program".to_owned(),
                };
                write!(
                    f,
                    "{source} names {} as {title}: {}",
                    named.path().display(),
                    named.reason()
                )
            }
            _ if self.library.files(Os::HOST).next().is_none() => {
                write!(f, "{title} was not found: it does not exist for this system")
            }
            attempts => {
                match self.nearest_miss() {
                    Some(miss) => write!(
                        f,
                        "{title} is not usable ({}: {}); ",
                        miss.path().display(),
                        miss.reason()
                    )?,
                    None if attempts.len() == 1 => {
                        write!(f, "{title} was not found in the one place searched; ")?
                    }
                    None => write!(f, "{title} was not found in {} places; ", attempts.len())?,
                }
                self.advise(f)
            }
        }
    }
}

impl Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summarise(f)?;
        if f.alternate() && !self.attempts.is_empty() {
            f.write_str("\nlooked for")?;
            self.library.files(Os::HOST).try_for_each(|file| write!(f, " {}", file.name))?;
            f.write_str(" in:")?;
            self.attempts.iter().try_for_each(|attempt| write!(f, "\n  {attempt}"))?;
        }
        Ok(())
    }
}
