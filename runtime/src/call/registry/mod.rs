//! Who is searching for which library, with what settings, and which searches have failed.
//!
//! The lock is never held during a search: that runs libraries' initialisers, which may call back.

mod fork;

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Cause, Error, Library, Result};
use crate::finder::{self, Loaded, Miss, Settings};

/// How long a thread waits for another's search before it starts its own. The other may be stuck
/// behind the system loader's lock, held by this very thread inside some initialiser.
const PATIENCE: Duration = Duration::from_secs(2);

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { settings: Settings::NONE, entries: Vec::new(), forks: 0 });
static FINISHED: Condvar = Condvar::new();

struct Registry {
    settings: Settings,
    entries: Vec<Entry>,
    /// How many threads want to fork, and wait for the searches to end.
    forks: usize,
}

struct Entry {
    library: &'static Library,
    settings: Settings,
    searchers: Vec<usize>,
    failure: Option<Error>,
}

impl Entry {
    fn set_failure(&mut self, failure: Option<Error>) {
        self.library.has_failed.store(failure.is_some(), Ordering::Relaxed);
        self.failure = failure;
    }
}

impl Registry {
    fn searchers(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().flat_map(|entry| entry.searchers.iter().copied())
    }

    fn settings_of(&mut self, library: &'static Library) -> Settings {
        self.settings.clone().overridden_by(self.entry(library).settings.clone())
    }

    fn entry(&mut self, library: &'static Library) -> &mut Entry {
        let index =
            self.entries.iter().position(|entry| entry.library == library).unwrap_or_else(|| {
                self.entries.push(Entry {
                    library,
                    settings: Settings::NONE,
                    searchers: Vec::new(),
                    failure: None,
                });
                self.entries.len() - 1
            });
        &mut self.entries[index]
    }
}

fn lock() -> MutexGuard<'static, Registry> {
    fork::give_up().unwrap_or_else(|| {
        fork::prepare();
        REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
    })
}

/// Identifies this thread, even while its thread-locals are being destroyed. Not to be called under
/// our lock: in a shared object, a thread-local's first use may wait for the system loader's.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

/// Ends this thread's search, also if a user's version function panics.
struct Searching(&'static Library, usize);

impl Drop for Searching {
    fn drop(&mut self) {
        lock().entry(self.0).searchers.retain(|thread| *thread != self.1);
        FINISHED.notify_all();
    }
}

pub(super) fn load(library: &'static Library) -> Result<&'static Loaded> {
    let thread = this_thread();
    let mut registry = lock();
    if registry.entry(library).searchers.contains(&thread) {
        let message = format!("{} was called from within its own loading", library.title());
        return Err(Error::new(Some(library), Cause::Invalid(message)));
    }
    let is_busy = |registry: &mut Registry| {
        // A search within a search goes ahead, since a fork waits for the outer one.
        let is_forking = registry.forks > 0
            && !fork::is_forking()
            && registry.searchers().all(|other| other != thread);
        library.loaded().is_none() && (is_forking || !registry.entry(library).searchers.is_empty())
    };
    let (mut registry, _) = FINISHED
        .wait_timeout_while(registry, PATIENCE, is_busy)
        .unwrap_or_else(PoisonError::into_inner);
    if let Some(loaded) = library.loaded() {
        return Ok(loaded);
    }
    let entry = registry.entry(library);
    if let Some(failure) = &entry.failure {
        return Err(failure.clone());
    }
    entry.searchers.push(thread);
    let settings = registry.settings_of(library);
    drop(registry);

    let searching = Searching(library, thread);
    let result = match finder::find(&library.description, &(library.peers)(), settings) {
        Ok(loaded) => {
            // If another search has won, this one's files stay loaded too: the winner may rely on them.
            let loaded = ManuallyDrop::new(Box::new(loaded));
            Ok(&**library.loaded.get_or_init(|| ManuallyDrop::into_inner(loaded)))
        }
        Err(miss) => {
            let (will_pass, cause) = match miss {
                Miss::MalformedSetting(message) => (false, Cause::Invalid(message)),
                Miss::NotFound(it) => (it.shortage.is_some(), Cause::NotFound(Arc::new(it))),
            };
            let error = Error::new(Some(library), cause);
            lock().entry(library).set_failure((!will_pass).then(|| error.clone()));
            Err(error)
        }
    };
    // Ended first, because a subscriber may call the library itself.
    drop(searching);
    #[cfg(feature = "tracing")]
    super::trace::searched(library, &result);
    result
}

pub(super) fn forget_failure(library: &'static Library) {
    lock().entry(library).set_failure(None);
}

/// What the program has said about the search for `library`.
pub(super) fn settings(library: &'static Library) -> Settings {
    lock().settings_of(library)
}

/// Adds `settings` to one library's, or to those of all.
pub(super) fn configure(target: Option<&'static Library>, settings: Settings) -> Result<()> {
    let mut registry = lock();
    let is_affected = |entry: &Entry| target.is_none_or(|library| library == entry.library);
    for Entry { library, searchers, .. } in
        registry.entries.iter().filter(|entry| is_affected(entry))
    {
        let state = match library.loaded() {
            Some(loaded) => format!("is already loaded from {}", loaded.path().display()),
            None if searchers.is_empty() => continue,
            None => "is being loaded".to_owned(),
        };
        let message = format!("too late to change the search: {} {state}", library.title());
        return Err(Error::new(Some(library), Cause::Invalid(message)));
    }
    for entry in registry.entries.iter_mut().filter(|entry| is_affected(entry)) {
        entry.set_failure(None);
    }
    let current = match target {
        Some(library) => &mut registry.entry(library).settings,
        None => &mut registry.settings,
    };
    *current = current.clone().overridden_by(settings);
    Ok(())
}
