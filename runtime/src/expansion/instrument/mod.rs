//! What instrumented expansions call. Whichever of `tracing` and `doubles` is off does nothing here.

mod show;
#[cfg(feature = "tracing")]
mod trace;

use std::cell::RefCell;
use std::rc::Rc;

pub use std::boxed::Box;

pub use self::show::{Show, ShowAny, ShowTraced, Traced, Value};
#[cfg(feature = "tracing")]
pub use self::trace::{Trace, in_current_span};
use super::wrapper::{Refused, resolve};
use crate::call::Function;
#[cfg(feature = "doubles")]
pub use crate::call::double::{bypass, has_double, has_replacement, install};

/// What a wrapper is about to call. `D` is the function's signature as a `dyn FnMut`.
pub enum Target<F, D: ?Sized> {
    /// The library's function.
    Real(F),
    /// A test's closure.
    Double(Rc<RefCell<Box<D>>>),
}

impl<F: Function, D: ?Sized + 'static> Target<F, D> {
    /// Counts the call, and finds who takes it.
    #[inline]
    pub fn find() -> Result<Self, Refused> {
        #[cfg(feature = "doubles")]
        if let Some(double) = crate::call::double::take_call(F::symbol()) {
            return Ok(Self::Double(double));
        }
        resolve().map(Self::Real)
    }
}

#[cfg(feature = "doubles")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_doubles {
    ($($item:tt)*) => { $($item)* };
}

#[cfg(not(feature = "doubles"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_doubles {
    ($($item:tt)*) => {};
}

/// A call that is not traced.
#[cfg(not(feature = "tracing"))]
pub struct Trace<const N: usize>;

#[cfg(not(feature = "tracing"))]
#[expect(missing_docs, reason = "these mirror the real ones")]
impl<const N: usize> Trace<N> {
    pub fn start(_: &crate::call::Symbol, _: impl FnOnce() -> [(&'static str, Value); N]) -> Self {
        Self
    }

    pub fn finish(self, _: impl crate::call::Status) {}

    pub fn finish_with(self, _: Value) {}
}
