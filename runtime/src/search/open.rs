//! Judging one candidate: from its file where possible, and otherwise by loading it.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use super::candidate::{Candidate, resolve};
use super::support::{Support, load_dependency};
use super::{Description, Loaded, Peers, Settings};
use crate::base::{InstalledVersion, Origin, Rejection, VersionRange};
use crate::platform::Exports;
use crate::platform::file::{self, Summary};
use crate::platform::loader::Handle;

/// Link stubs are below 200 KB, and the real NVML above 1 MB.
pub(super) const LARGEST_STUB: u64 = 512 << 10;

/// Loads `candidate` if it is usable. If not, all that was loaded for it is closed again where that
/// is safe, since a resident copy would answer for its soname ever after.
pub(super) fn open(
    library: &Description,
    peers: &Peers,
    candidate: &Candidate,
    origin: Origin,
    settings: &Settings,
) -> Result<Loaded, Rejection> {
    let Candidate { path, resident_name, .. } = candidate;
    let summary = match resident_name {
        // Its file may have been replaced or removed, and is only asked for the run path.
        Some(name) => Summary {
            soname: Some(name.clone()),
            length: 0,
            ..library.opens_files().then(|| file::inspect(path).ok()).flatten().unwrap_or_default()
        },
        None => file::inspect(path)?,
    };
    let named = releases_by_name(library, peers, path, &summary)?;
    check_pin(named.intersect(candidate.cuda).unwrap_or(named), settings)?;
    check_examined(named, library.examined_cuda, settings)?;
    if summary.length <= LARGEST_STUB && is_stub_file(library, path) {
        return Err(Rejection::Stub);
    }

    if let Some(driver) = peers.driver.filter(|_| library.opens_driver) {
        load_dependency(driver, None)?;
    }
    let mut support = Support::new(peers, settings);
    let exports: Exports = match resident_name {
        Some(_) => Handle::reopen(path).map(Exports).map_err(Rejection::WouldNotLoad)?,
        None => support.load(path, &summary)?,
    };
    let examine = || {
        support.load_essentials(library, path)?;
        let version = identify(library, &exports, named)?;
        check_pin(version.cuda, settings)?;
        check_examined(version.cuda, library.examined_cuda, settings)?;
        check_examined(version.gated(), library.examined_major, settings)?;
        // A driver on the loader's own path finds its parts there, if it ever needs them.
        let is_on_path =
            matches!(origin, Origin::Resident | Origin::LibraryPath | Origin::SystemLoader);
        if !(library.is_system && is_on_path && library.dependencies.is_empty()) {
            support.load_what_it_opens(library, path, &summary, &version)?;
        }
        Ok(version)
    };
    // A probe may panic, and the file is then closed as carefully as a rejected one.
    match panic::catch_unwind(AssertUnwindSafe(examine)) {
        Ok(Ok(version)) => {
            let (path, support) = (path.clone(), mem::take(&mut support.handles));
            Ok(Loaded { path, origin, version, attempts: Vec::new(), exports, support })
        }
        // It must go even if the program has just started a thread, or other libraries would get it.
        Ok(Err(Rejection::Stub)) if has_text(path, "pthread_create") == Some(false) => {
            drop((exports, mem::take(&mut support.handles)));
            Err(Rejection::Stub)
        }
        Ok(Err(reason)) => {
            support.handles.push(exports);
            Err(reason)
        }
        Err(payload) => {
            support.handles.push(exports);
            panic::resume_unwind(payload)
        }
    }
}

/// The releases that the file belongs to. Its soname outranks its name, because people link one
/// major's name to another's file.
fn releases_by_name(
    library: &Description,
    peers: &Peers,
    path: &Path,
    summary: &Summary,
) -> Result<VersionRange, Rejection> {
    let Some(name) = summary.soname.as_deref().or_else(|| path.file_name()?.to_str()) else {
        return Ok(VersionRange::ANY);
    };
    match library.file(name) {
        Some(file) => Ok(file.cuda),
        None if peers.owner_of(name).is_some() => {
            Err(Rejection::WrongLibrary(format!("it is {name}")))
        }
        None => Ok(VersionRange::ANY),
    }
}

fn check_pin(found: VersionRange, settings: &Settings) -> Result<(), Rejection> {
    match settings.major {
        Some(pinned) if found.intersect(VersionRange::majors(pinned, pinned)).is_none() => {
            Err(Rejection::WrongMajor { found, pinned })
        }
        _ => Ok(()),
    }
}

fn check_examined(
    found: VersionRange,
    examined: Option<u32>,
    settings: &Settings,
) -> Result<(), Rejection> {
    match examined {
        Some(examined) if found.first.major > examined && !settings.allows_unexamined => {
            Err(Rejection::Unexamined(found.first.major))
        }
        _ => Ok(()),
    }
}

fn is_stub_file(library: &Description, path: &Path) -> bool {
    let real_path = resolve(path);
    let in_stubs = ["lib/stubs", "lib64/stubs"]
        .iter()
        .any(|folder| real_path.parent().is_some_and(|parent| parent.ends_with(folder)));
    in_stubs || library.stub_text.is_some_and(|text| has_text(path, text) == Some(true))
}

/// Whether a file holds `text`, if it is small enough to be a stub.
fn has_text(path: &Path, text: &str) -> Option<bool> {
    let bytes = file::read(path).ok().filter(|bytes| bytes.len() as u64 <= LARGEST_STUB)?;
    Some(!text.is_empty() && bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

/// Checks that an open file is `library`, and asks for its version.
fn identify(
    library: &Description,
    exports: &Exports,
    named: VersionRange,
) -> Result<InstalledVersion, Rejection> {
    if let Some(symbol) = library.identity.first()
        && !library.identity.iter().any(|symbol| exports.has(symbol))
    {
        return Err(Rejection::WrongLibrary(format!("it does not export {symbol}")));
    }
    if library.stub_test.is_some_and(|is_stub| is_stub(exports)) {
        return Err(Rejection::Stub);
    }
    Ok(library.version_of(exports, named))
}
