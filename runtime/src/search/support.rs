//! Loading an installation, and not just a file.
//!
//! The loader takes a dependency from wherever it first finds the name, which may be another
//! release. It prefers a copy that is already loaded, so we load the right one first.

use std::mem;
use std::path::{Path, PathBuf};

use super::candidate::resolve;
use super::environment::Environment;
use super::layout::Layout;
use super::loader_path::LoaderPath;
use super::not_found::repairable;
use super::pattern::Pattern;
use super::{Description, Peer, Peers, Settings};
use crate::base::{Attempt, InstalledVersion, Rejection, VersionRange};
use crate::platform::file::{self, Summary};
use crate::platform::loader::{self, Handle, Threads};
use crate::platform::{Exports, Os};

/// Runtimes that the whole process shares. Which copy it gets is the loader's business.
const SHARED: [&str; 8] =
    ["ld-linux", "libc.", "libstdc++.", "libgcc_s.", "libm.", "libdl.", "libpthread.", "librt."];

/// The files that were loaded for one candidate.
pub(super) struct Support<'a> {
    pub(super) peers: &'a Peers,
    settings: &'a Settings,
    pub(super) handles: Vec<Exports>,
    /// The threads that there were before any of the files ran.
    threads: Threads,
    /// Names that have been dealt with, since libraries may need each other.
    seen: Vec<String>,
    /// A file of this installation, and the copy that was already loaded in its place.
    displaced: Option<(PathBuf, PathBuf)>,
}

impl Drop for Support<'_> {
    /// Closes the files, unless one may have started a thread, whose code would then be gone.
    fn drop(&mut self) {
        if !self.handles.is_empty() && self.threads.has_grown() {
            mem::forget(mem::take(&mut self.handles));
        }
    }
}

impl<'a> Support<'a> {
    pub(super) fn new(peers: &'a Peers, settings: &'a Settings) -> Self {
        let threads = Threads::now();
        Self { peers, settings, handles: Vec::new(), threads, seen: Vec::new(), displaced: None }
    }

    /// Loads the file at `path`, after the files that it links to.
    pub(super) fn load(&mut self, path: &Path, summary: &Summary) -> Result<Exports, Rejection> {
        self.seen.extend(summary.soname.clone());
        let mut lacking: Option<(&str, &'static dyn Peer)> = None;
        for name in &summary.needed {
            let owner = self.peers.owner_of(name);
            // Windows itself looks beside a DLL first, and checks what it finds.
            if SHARED.iter().any(|prefix| name.starts_with(prefix))
                || (Os::HOST == Os::Windows && owner.is_none())
                || !self.is_new(name)
            {
                continue;
            }
            match (sibling(name, owner, path), owner) {
                (Some(sibling), _) => self.supply(name, owner, sibling)?,
                (None, Some(owner)) if !load_dependency(owner, Some(name))? => {
                    lacking = Some((name, owner))
                }
                (None, _) => {}
            }
        }
        let loader_path = LoaderPath::of(path, summary);
        let mut loaded: Vec<String> = loader::residents().into_iter().map(|it| it.name).collect();
        loaded.extend(summary.soname.clone());
        summary.needed.iter().try_for_each(|name| loader_path.vet(name, &mut loaded))?;

        // SAFETY: whoever described the library or named the place vouched for files of this name,
        // and the file has passed every check that can be made without loading it.
        unsafe { Handle::open(path) }.map(Exports).map_err(|message| {
            match (loader::shortage(path, &message), self.displaced.take(), lacking) {
                (Some(code), ..) => Rejection::Shortage { code },
                (_, _, Some((name, owner))) => {
                    let attempts = owner.load().err().unwrap_or_default();
                    repairable(owner.description(), &attempts)
                        .unwrap_or_else(|| Rejection::WouldNotLoad(loader::blaming(message, name)))
                }
                (_, Some((wanted, resident)), _) if loader::missing(&message).is_none() => {
                    Rejection::Conflict { wanted, resident, message }
                }
                _ => Rejection::WouldNotLoad(message),
            }
        })
    }

    /// Loads the files that `library`, at `path`, would abort without.
    pub(super) fn load_essentials(
        &mut self,
        library: &Description,
        path: &Path,
    ) -> Result<(), Rejection> {
        for file in library.essentials.iter().filter(|file| file.os == Os::HOST) {
            let missing = || Rejection::WouldNotLoad(format!("{} is not beside it", file.name));
            let sibling = sibling(file.name, None, path).ok_or_else(missing)?;
            self.supply(file.name, None, sibling)?;
        }
        Ok(())
    }

    /// Sees to it that `library`, at `path`, gets the right copies of the files that it opens by name.
    pub(super) fn load_what_it_opens(
        &mut self,
        library: &Description,
        path: &Path,
        summary: &Summary,
        version: &InstalledVersion,
    ) -> Result<(), Rejection> {
        let (loader_path, own) = (LoaderPath::of(path, summary), version.gated().first);
        for companion in library.companions.iter().filter(|companion| companion.os == Os::HOST) {
            let name = companion.name.replace("{major}", &own.major.to_string());
            let name = name.replace("{minor}", &own.minor.to_string());
            let owner = self.peers.owner_of(&name);
            let Some(sibling) = sibling(&name, owner, path).filter(|_| self.is_new(&name)) else {
                continue;
            };
            if owner.is_none() && loader_path.leads_to(&sibling) {
                // Loading takes milliseconds, and can wait until the library wants it.
                file::inspect(&sibling).map_err(|reason| reason.in_dependency(sibling))?;
            } else {
                self.supply(&name, owner, sibling)?;
            }
        }
        let mut dependencies = library.dependencies.iter();
        dependencies.try_for_each(|it| (it.provide)(self, it, path, &loader_path, version.cuda))
    }

    /// Whether `name` is a plain file name that has not come up before.
    fn is_new(&mut self, name: &str) -> bool {
        let is_new = !name.contains(['/', '\\']) && !self.seen.iter().any(|seen| seen == name);
        self.seen.push(name.to_owned());
        is_new
    }

    /// Keeps the library that answers to `name`, if there is one, and gives its file. Whoever
    /// loaded it may close it again, and what is opened by name is not linked to.
    pub(super) fn hold(&mut self, name: &str) -> Option<PathBuf> {
        let mut residents = loader::residents().into_iter();
        let resident = residents.find(|resident| Os::HOST.same_name(&resident.name, name))?;
        self.handles.extend(Handle::reopen(&resident.path).map(Exports));
        Some(resident.path)
    }

    /// Loads the file at `path`, unless another already answers to its `name`.
    pub(super) fn supply(
        &mut self,
        name: &str,
        owner: Option<&'static dyn Peer>,
        path: PathBuf,
    ) -> Result<(), Rejection> {
        if let Some(owner) = owner.filter(|owner| self.is_named(*owner)) {
            // Any other error is for whoever uses that library directly.
            owner.load().map(drop).or_else(|attempts| refuse_shortages(&attempts))?;
        }
        if let Some(resident) = self.hold(name) {
            if owner.is_some() && resolve(&resident) != resolve(&path) {
                self.displaced.get_or_insert((path, resident));
            }
            return Ok(());
        }
        let library = owner.map(Peer::description).filter(|library| library.opens_files());
        self.load_whole(name, library, &path).map_err(|reason| reason.in_dependency(path))
    }

    /// Loads the file at `path`, and all that it opens if it is a `library` that we know.
    fn load_whole(
        &mut self,
        name: &str,
        library: Option<&Description>,
        path: &Path,
    ) -> Result<(), Rejection> {
        let summary = file::inspect(path)?;
        let exports = self.load(path, &summary)?;
        let index = self.handles.len();
        self.handles.push(exports);
        let Some(library) = library else {
            return Ok(());
        };
        self.load_essentials(library, path)?;
        let named = library.file(name).map_or(VersionRange::ANY, |file| file.cuda);
        let version = library.version_of(&self.handles[index], named);
        self.load_what_it_opens(library, path, &summary, &version)
    }

    /// Whether the user chose `library`'s file, which then outranks any sibling.
    fn is_named(&self, library: &'static dyn Peer) -> bool {
        library.settings().file.is_some()
            || Environment::capture(self.settings.is_exclusive)
                .path(&library.description().variable())
                .is_some()
    }
}

/// Searches for a library that a candidate will ask the loader for, as `name` if that is known, and
/// says whether there is one.
///
/// If there is none, the loader or the candidate says so in its own way, unless the loader might
/// come upon a file that is fatal to it.
pub(super) fn load_dependency(
    library: &'static dyn Peer,
    name: Option<&str>,
) -> Result<bool, Rejection> {
    match library.load() {
        Ok(_) => Ok(true),
        Err(attempts) => refuse_hazards(&attempts, library.description(), name).map(|()| false),
    }
}

/// Fails if the search for `library` met a shortage, or a file called `name` that would be fatal to
/// the loader.
pub(super) fn refuse_hazards(
    attempts: &[Attempt],
    library: &Description,
    name: Option<&str>,
) -> Result<(), Rejection> {
    refuse_shortages(attempts)?;
    refuse(attempts, &|attempt| {
        let file = attempt.path().file_name().and_then(|file| library.file(file.to_str()?));
        attempt.reason().is_hazard(attempt.path())
            && file.is_some_and(|file| name.is_none_or(|name| Os::HOST.same_name(file.name, name)))
    })
}

fn refuse_shortages(attempts: &[Attempt]) -> Result<(), Rejection> {
    refuse(attempts, &|attempt| attempt.reason().shortage().is_some())
}

fn refuse(attempts: &[Attempt], is_fatal: &dyn Fn(&Attempt) -> bool) -> Result<(), Rejection> {
    match attempts.iter().find(|attempt| is_fatal(attempt)) {
        Some(attempt) => Err(attempt.reason().clone().in_dependency(attempt.path().to_owned())),
        None => Ok(()),
    }
}

/// The file called `name` in the installation of `dependant`: where its link leads, or else where
/// the link is.
pub(super) fn sibling(name: &str, owner: Option<&dyn Peer>, dependant: &Path) -> Option<PathBuf> {
    let find = |dependant: &Path| {
        let directories = match owner.map(Peer::description) {
            Some(library) if library.is_system => Vec::new(),
            Some(library) => {
                Layout { library, os: Os::HOST, is_arm: cfg!(target_arch = "aarch64") }
                    .around(dependant)
            }
            None => Vec::from_iter(dependant.parent().map(Pattern::literal)),
        };
        directories
            .iter()
            .map(|directory| directory.path().join(name))
            .find(|path| path.is_absolute() && path.exists())
    };
    dependant.is_symlink().then(|| find(&resolve(dependant))).flatten().or_else(|| find(dependant))
}
