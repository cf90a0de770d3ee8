//! Events for the `tracing` crate: their targets, and the loader's decisions.

mod names;

use std::cell::Cell;
use std::fmt;

pub(crate) use self::names::with_names;
use super::{Error, Library, Result, Symbol};
use crate::base::contain;
use crate::finder::Loaded;

/// Runs a `tracing` macro with the library's target. A target must be a literal, so each has an arm.
macro_rules! for_library {
    ($library:expr, $macro:ident! $arguments:tt) => {
        $crate::call::trace::with_names!(for_library!(@ $library, $macro, $arguments,))
    };
    (@ $library:expr, $macro:ident, $arguments:tt, $($name:literal)*) => {
        match $library.name() {
            $($name => for_library!(@target concat!("cuda_api::", $name), $macro, $arguments),)*
            _ => for_library!(@target "cuda_api::other", $macro, $arguments),
        }
    };
    (@target $target:expr, $macro:ident, ($($arguments:tt)*)) => {
        tracing::$macro!(target: $target, $($arguments)*)
    };
}

pub(crate) use for_library;

thread_local!(static IS_EMITTING: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is inside a subscriber that handles one of our events.
#[inline]
pub fn is_in_subscriber() -> bool {
    IS_EMITTING.get()
}

/// Runs a subscriber's code. Its panic ends here, since unwinding between a call and its result would free
/// what the library has just been lent. Its own calls cause no events, or each would lead to the next.
pub(crate) fn emit<T: Default>(work: impl FnOnce() -> T) -> T {
    if IS_EMITTING.replace(true) {
        return T::default();
    }
    let result = contain(work).unwrap_or_default();
    IS_EMITTING.set(false);
    result
}

/// A decision of the loader.
fn decide(library: &Library, decision: fmt::Arguments<'_>) {
    emit(|| for_library!(library, debug!(library = library.name(), "{decision}")));
}

pub(super) fn searched(library: &Library, result: &Result<&Loaded>) {
    for attempt in result.as_ref().map_or_else(Error::attempts, |loaded| loaded.attempts()) {
        decide(library, format_args!("passed over {attempt}"));
    }
    match result {
        Ok(loaded) => {
            let (path, release) = (loaded.path().display(), loaded.version().cuda_release());
            decide(
                library,
                format_args!("loaded {path} ({}), for CUDA {release}", loaded.origin()),
            );
        }
        Err(error) => decide(library, format_args!("{error}")),
    }
}

pub(super) fn resolved(symbol: &Symbol) {
    decide(symbol.library(), format_args!("resolved {}", symbol.name()));
}

pub(super) fn refused(symbol: &Symbol, error: &Error) {
    decide(symbol.library(), format_args!("refused: {error:#}"));
}
