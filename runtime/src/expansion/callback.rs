//! What keeps a callback's error when C has room for no more than a number.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::{contain, discard};
use crate::call::{Cause, Error, Result};

/// Carries a callback's error to the Rust code that is waiting for it, on whichever thread.
///
/// It keeps the first error, since later ones tend to be its consequences.
#[derive(Debug)]
pub struct ErrorSlot<E = Error>(Mutex<Option<E>>);

impl<E> ErrorSlot<E> {
    /// An empty slot.
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Keeps `error`, unless an earlier one has not been taken yet.
    pub fn put(&self, error: E) {
        let mut slot = self.lock();
        if slot.is_none() {
            *slot = Some(error);
        }
    }

    /// Empties the slot.
    ///
    /// # Errors
    /// The error that it held.
    pub fn take(&self) -> Result<(), E> {
        self.lock().take().map_or(Ok(()), Err)
    }

    fn lock(&self) -> MutexGuard<'_, Option<E>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<E> Default for ErrorSlot<E> {
    fn default() -> Self {
        Self::new()
    }
}

/// A value that a callback can hand to C as an `R`.
///
/// It is converted only once the callback is certain to succeed, and is dropped otherwise.
#[diagnostic::on_unimplemented(
    message = "the callback's body yields `{Self}`, but C takes `{R}`",
    label = "C's type is declared here",
    note = "yield `{R}` itself, or implement `cuda_api::IntoRaw<{R}>` for `{Self}`"
)]
pub trait IntoRaw<R> {
    /// Gives up the value, and whatever it owns, to C. This must not panic.
    fn into_raw(self) -> R;
}

#[diagnostic::do_not_recommend]
impl<T> IntoRaw<T> for T {
    fn into_raw(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T> IntoRaw<*mut T> for Box<T> {
    fn into_raw(self) -> *mut T {
        Box::into_raw(self)
    }
}

/// Runs `body` and has `deliver` hand its value to C. If either fails or panics, tells `on_error`
/// and returns `failure`.
pub fn guard<T, E: From<Error>, R>(
    name: &'static str,
    body: impl FnOnce() -> Result<T, E>,
    deliver: impl FnOnce(T) -> Result<R>,
    on_error: impl FnOnce(E),
    failure: R,
) -> R {
    let call = || deliver(body()?).map_err(|error| E::from(error.in_callback(name)));
    // What a panic leaves half done is for the error's receiver to judge, as after a thread's.
    let failed = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return value,
        Ok(Err(error)) => Ok(error),
        Err(payload) => Err(panicked(name, payload)),
    };
    let report = || on_error(failed.unwrap_or_else(E::from));
    // The panic hook has shown this one, and there is nobody left to tell.
    contain(report);
    failure
}

#[cold]
fn panicked(name: &'static str, payload: Box<dyn Any + Send>) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    let cause = Cause::Panicked(text.unwrap_or("the payload is not a string").to_owned());
    discard(payload);
    Error::new(None, cause).in_callback(name)
}

/// Gives an output the value that it keeps if the callback fails.
///
/// # Safety
/// `output` must be null or valid for writes.
pub unsafe fn clear<T>(output: *mut T, start: T) {
    if !output.is_null() {
        // SAFETY: it is not null, so the caller vouches for it.
        unsafe { output.write(start) };
    }
}

/// Refuses an output that has nowhere to go.
pub fn require<T>(name: &str, output: *mut T) -> Result<()> {
    if output.is_null() {
        return Err(Error::invalid_argument(format_args!("the output `{name}` is null")));
    }
    Ok(())
}
