//! How the Rust API keeps its own housekeeping out of the way of test doubles.

use std::thread::ThreadId;

use crate::Result;

/// The current thread, if the handles that it has may be made up. No other thread, which would
/// have other doubles or none, may then be given them.
#[inline]
pub(in crate::driver) fn owner_of_handles() -> Option<ThreadId> {
    #[cfg(feature = "doubles")]
    if crate::__private::has_replacement(&crate::libraries::DRIVER, |_| true) {
        return Some(std::thread::current().id());
    }
    None
}

/// The current thread, if its contexts are made up. Tests that run side by side may well make up
/// the same one, and must not share its state.
#[inline]
pub(in crate::driver) fn owner_of_contexts() -> Option<ThreadId> {
    #[cfg(feature = "doubles")]
    if crate::__private::has_replacement(&crate::libraries::DRIVER, |name| {
        matches!(name, "cuCtxGetCurrent" | "cuDevicePrimaryCtxRetain")
    }) || crate::libraries::DRIVER.load().is_err()
    {
        return Some(std::thread::current().id());
    }
    None
}

/// Whether a double on this thread would notice that a copy first asks for the current context.
#[inline]
pub(in crate::driver) fn watch_copies() -> bool {
    #[cfg(feature = "doubles")]
    if crate::__private::has_double(&crate::libraries::DRIVER, |name| {
        name.starts_with("cuMemcpy") || matches!(name, "cuCtxGetCurrent" | "cuCtxSetCurrent")
    }) {
        return true;
    }
    false
}

/// Makes calls that a user's test need not expect, and which must take no handle. Doubles do not
/// see them. Beside doubles they are made only if there is a driver, and may fail.
#[inline]
pub(in crate::driver) fn unseen<T: Default>(calls: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(feature = "doubles")]
    {
        let is_optional = owner_of_handles().is_some();
        let result = crate::libraries::DRIVER.loaded().map(|_| crate::__private::bypass(calls));
        result.filter(|result| result.is_ok() || !is_optional).unwrap_or_else(|| Ok(T::default()))
    }
    #[cfg(not(feature = "doubles"))]
    calls()
}
