//! A library's description, and the copy of it that was loaded.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fmt, ptr};

use crate::search::{Attempt, Origin};
use crate::sys::Os;
use crate::{Exports, InstalledVersion, LibraryFile, Result, registry};

/// A shared library: what it is called, how to recognise it, and how to ask for its version.
///
/// NVIDIA's are in [`libraries`](crate::libraries). Describe another in a `static`, and give its
/// path as `lib`:
///
/// ```
/// # use cuda_api_runtime as cuda_api;
/// use cuda_api::{InstalledVersion, Library, LibraryFile};
///
/// const FILES: &[LibraryFile] =
///     &[LibraryFile::linux("libacme.so.2"), LibraryFile::windows("acme64_2.dll")];
///
/// // SAFETY: files of these names are Acme's library, where `acmeVersion` takes two `int *`.
/// static ACME: Library = unsafe {
///     Library::new("acme", FILES)
///         .with_version(|exports| exports.query_version("acmeVersion").map(InstalledVersion::own))
/// };
///
/// assert!(ACME.load().is_err_and(|error| error.is_unavailable()));
/// ```
pub struct Library {
    name: &'static str,
    title: &'static str,
    files: &'static [LibraryFile],
    pub(crate) companions: &'static [LibraryFile],
    /// Files beside it, without which even asking for its version ends the process.
    pub(crate) essentials: &'static [LibraryFile],
    pub(crate) identity: &'static [&'static str],
    pub(crate) version: fn(&Exports) -> Option<InstalledVersion>,
    pub(crate) examined_major: Option<u32>,
    pub(crate) wheel_directory: Option<&'static str>,
    pub(crate) toolkit_directory: Option<&'static str>,
    pub(crate) package: Option<Package>,
    pub(crate) stub: Option<Stub>,
    pub(crate) is_system: bool,
    pub(crate) opens_driver: bool,
    pub(crate) loaded: OnceLock<Box<Loaded>>,
}

/// The pip packages that hold a library.
#[derive(Clone, Copy)]
pub(crate) struct Package {
    pub(crate) cuda_12: &'static str,
    pub(crate) cuda_13: &'static str,
}

/// How to tell the toolkit's link stub from the real library.
#[derive(Clone, Copy)]
pub(crate) enum Stub {
    /// The stub holds this text. It must not be called, because it prints.
    Contains(&'static str),
    /// The stub gives itself away when it is called.
    Answers(fn(&Exports) -> bool),
}

impl Library {
    /// Describes a library by its files' names. `name` appears in messages and, in upper case, in
    /// the variable `CUDA_API_LIB_<NAME>`.
    ///
    /// # Safety
    /// Loading a file runs its initialisers, and declarations trust it to be the library that they
    /// were written for. Any file of these names that the search can find must be that library.
    pub const unsafe fn new(name: &'static str, files: &'static [LibraryFile]) -> Self {
        Self {
            name,
            title: name,
            files,
            companions: &[],
            essentials: &[],
            identity: &[],
            version: |_| None,
            examined_major: None,
            wheel_directory: None,
            toolkit_directory: None,
            package: None,
            stub: None,
            is_system: false,
            opens_driver: false,
            loaded: OnceLock::new(),
        }
    }

    /// Sets the name that messages use, such as `nvJPEG`.
    #[must_use]
    pub const fn with_title(mut self, title: &'static str) -> Self {
        self.title = title;
        self
    }

    /// Sets how the library is asked for its version. Without an answer, the file's name is all
    /// that gates go by. `version` must not call the library's declared functions.
    #[must_use]
    pub const fn with_version(mut self, version: fn(&Exports) -> Option<InstalledVersion>) -> Self {
        self.version = version;
        self
    }

    /// Rejects a file that exports none of these symbols.
    #[must_use]
    pub const fn with_identity(mut self, symbols: &'static [&'static str]) -> Self {
        self.identity = symbols;
        self
    }

    /// Rejects a major above `major`, whose functions may have changed under the same names,
    /// unless the user [opts in](crate::Search::allow_unexamined).
    #[must_use]
    pub const fn with_examined_major(mut self, major: u32) -> Self {
        self.examined_major = Some(major);
        self
    }

    /// Sets the directory below `site-packages` where the library's own wheel keeps it on Linux,
    /// such as `nvidia/nvjpeg/lib`. On Windows, `bin` replaces the last part. The directory that
    /// CUDA 13's wheels share is always searched.
    #[must_use]
    pub const fn with_wheel_directory(mut self, directory: &'static str) -> Self {
        self.wheel_directory = Some(directory);
        self
    }

    /// Sets a folder of the toolkit, such as `nvvm`, that has its own `lib64` or `bin`.
    #[must_use]
    pub const fn with_toolkit_directory(mut self, directory: &'static str) -> Self {
        self.toolkit_directory = Some(directory);
        self
    }

    /// Sets the pip packages that a not-found message recommends.
    #[must_use]
    pub const fn with_packages(mut self, cuda_12: &'static str, cuda_13: &'static str) -> Self {
        self.package = Some(Package { cuda_12, cuda_13 });
        self
    }

    /// Says that the library opens the CUDA driver by name. The driver is then loaded first, so
    /// that the library gets the one that the search chose, and not a stub.
    #[must_use]
    pub const fn with_driver(mut self) -> Self {
        self.opens_driver = true;
        self
    }

    /// Names files that the library opens by itself at run time, so that they come from its
    /// own installation. `{major}` and `{minor}` in a name stand for its version. The files
    /// that it links to need no mention.
    ///
    /// # Safety
    /// As for [`new`](Self::new): files of these names will be loaded.
    #[must_use]
    pub const unsafe fn with_companions(mut self, files: &'static [LibraryFile]) -> Self {
        self.companions = files;
        self
    }

    /// Names files that must load, from beside the library, before it is called.
    pub(crate) const fn with_essentials(mut self, files: &'static [LibraryFile]) -> Self {
        self.essentials = files;
        self
    }

    /// Marks a library that comes with the driver: toolkits and wheels do not supply it.
    pub(crate) const fn system(mut self, stub: Stub) -> Self {
        (self.is_system, self.stub) = (true, Some(stub));
        self
    }

    /// The short name, such as `cufile`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name in messages, such as `cuFile`.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// Whether the library comes with the driver, and not with a toolkit.
    pub fn is_system(&self) -> bool {
        self.is_system
    }

    /// Finds and loads the library, once. It is never unloaded.
    ///
    /// # Errors
    /// If no usable copy is found, or a setting is malformed. The error is remembered until
    /// [`retry`](Self::retry), or until the [`Search`](crate::Search) changes.
    pub fn load(&'static self) -> Result<&'static Loaded> {
        self.loaded().map_or_else(|| registry::load(self), Ok)
    }

    /// Like [`load`](Self::load), but searches again if the last search failed.
    ///
    /// # Errors
    /// As for `load`.
    pub fn retry(&'static self) -> Result<&'static Loaded> {
        registry::forget_failure(self);
        self.load()
    }

    /// The loaded copy, if there is one. This never searches.
    pub fn loaded(&self) -> Option<&Loaded> {
        self.loaded.get().map(Box::as_ref)
    }

    /// Uses exactly this file, and no search. It outranks `CUDA_API_LIB_<NAME>`.
    ///
    /// # Errors
    /// If the library is already in use.
    ///
    /// # Safety
    /// The file will be loaded and run. It must be this library.
    pub unsafe fn set_file(&'static self, path: impl AsRef<Path>) -> Result<()> {
        crate::Search::of(self).file(path.as_ref()).apply()
    }

    pub(crate) fn files(&self, os: Os) -> impl Iterator<Item = &'static LibraryFile> + use<> {
        self.files.iter().filter(move |file| file.os == os)
    }

    /// The file that this machine calls `name`, if it is one of this library's.
    pub(crate) fn file(&self, name: &str) -> Option<&'static LibraryFile> {
        self.file_on(Os::HOST, name)
    }

    pub(crate) fn file_on(&self, os: Os, name: &str) -> Option<&'static LibraryFile> {
        self.files(os).find(|file| os.same_name(file.name, name))
    }

    /// The variable that names this library's file.
    pub(crate) fn variable(&self) -> String {
        let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
        "CUDA_API_LIB_".chars().chain(self.name.chars().map(letter)).collect()
    }
}

/// A library is equal only to itself.
impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Library {}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.name).finish()
    }
}

/// The copy of a [`Library`] that this process uses.
#[derive(Debug)]
pub struct Loaded {
    pub(crate) path: PathBuf,
    pub(crate) origin: Origin,
    pub(crate) version: InstalledVersion,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) exports: Exports,
    /// Keeps its dependencies and companions loaded.
    pub(crate) _support: Vec<Exports>,
}

impl Loaded {
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The step of the search that found it.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// What it reveals about its version.
    pub fn version(&self) -> &InstalledVersion {
        &self.version
    }

    /// The places that were tried before it, and why each was passed over.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// Its symbols, with no gate before them.
    pub fn exports(&self) -> &Exports {
        &self.exports
    }
}
