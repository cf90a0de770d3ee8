//! What a C function's return value means.

use super::{Error, Failure, Function, Result, Symbol};

/// A C function's return type: what counts as success, and what success yields.
///
/// [`impl_status!`](crate::impl_status) implements it for the usual enum whose zero is success.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a status type",
    label = "does not implement `cuda_api::Status`",
    note = "use `cuda_api::impl_status!`, or write `status = none` to pass the value through"
)]
pub trait Status: Copy + 'static {
    /// What the wrapper returns on success.
    type Output;

    /// The output, or `None` for a failure. It runs on every call, and must leave `errno` alone.
    fn success(self) -> Option<Self::Output>;

    /// Describes a failure. It runs straight after the call, so `errno` is still the library's.
    /// It runs twice for a call that is traced, so it should not clear what it reads.
    fn failure(self) -> Failure;

    /// Judges a status that was not returned by a wrapper, such as an asynchronous call's.
    ///
    /// # Errors
    /// If the status is a failure. The error names no function.
    fn into_result(self) -> Result<Self::Output> {
        self.success().ok_or_else(|| self.failure().into())
    }

    #[doc(hidden)]
    #[inline]
    fn __is_warning(self) -> bool {
        false
    }

    #[doc(hidden)]
    #[inline]
    fn __check<F: Function>(self) -> Result<Self::Output> {
        match self.success() {
            Some(output) => Ok(output),
            None => Err(fail(F::symbol(), self)),
        }
    }
}

/// The result of a function for which some statuses besides success are not errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use = "the call may have ended with an accepted status instead of success"]
pub enum Outcome<T, S> {
    /// The call succeeded.
    Success(T),
    /// The call returned a status listed in `accept(...)`. Its outputs were not read.
    Accepted(S),
}

impl<T, S> Outcome<T, S> {
    /// Whether the call succeeded outright.
    pub const fn is_success(&self) -> bool {
        matches!(self, Self::Success(_))
    }

    /// The output, if the call succeeded outright.
    pub fn success(self) -> Option<T> {
        match self {
            Self::Success(output) => Some(output),
            Self::Accepted(_) => None,
        }
    }
}

#[cold]
#[inline(never)]
pub(crate) fn fail<S: Status>(symbol: &'static Symbol, status: S) -> Error {
    failed(symbol, status.failure())
}

fn failed(symbol: &'static Symbol, failure: Failure) -> Error {
    let failure = match failure.inquiry.filter(|_| symbol.library().loaded().is_some()) {
        Some(inquire) => inquire(failure, symbol.library()),
        None => failure,
    };
    Error::from(failure).in_call(symbol)
}
