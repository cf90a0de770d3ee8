//! What a handle lives in.

use std::ops::Deref;

use super::call::Call;
use super::owned::Handle;
use super::release::Lineage;
use crate::call::Result;

/// Something that handles live in, and that their calls run in.
///
/// Every derived type is one, and so are the driver's `Context` and `Stream`. A hand-written type
/// needs this trait to be a `parent`, or to have derived methods, and `impl Parent for Session {}`
/// is enough. Such a type stands outside any context, so derive one that should not.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a handle, and cannot be a parent or have derived methods",
    label = "does not implement `cuda_api::handle::Parent`",
    note = "declare it with `#[cuda_api(handle = ...)]`, or write `impl Parent for {Self} {{}}`"
)]
pub trait Parent {
    /// Makes a call on this value or on one of its children. A context makes itself current here.
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        call()
    }

    /// [`enter`](Self::enter), while no capture is running in the context.
    #[doc(hidden)]
    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.enter(call)
    }

    /// Tells `call` its context and its stream.
    #[doc(hidden)]
    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        call
    }

    #[doc(hidden)]
    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        lineage.has_hand_written = true;
    }
}

impl Parent for () {
    #[inline]
    fn __lineage(&self, _: &mut Lineage) {}
}

#[diagnostic::do_not_recommend]
impl<H: Handle> Parent for H {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.parent().enter(call)
    }

    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.parent().__enter_alone(call)
    }

    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        self.parent().__locate(call)
    }

    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        lineage.ancestors.extend(self.__owned().keeper().cloned());
        self.parent().__lineage(lineage);
    }
}

/// The first parent's context counts, for calls as for the destructor.
impl<A: Parent, B: Parent> Parent for (A, B) {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.1.enter(|| self.0.enter(call))
    }

    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.1.__enter_alone(|| self.0.__enter_alone(call))
    }

    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        self.1.__locate(self.0.__locate(call))
    }

    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        self.0.__lineage(lineage);
        self.1.__lineage(lineage);
    }
}

/// A parent that its child borrows.
#[derive(Debug)]
pub struct Lent<'a, P>(pub &'a P);

impl<P> Clone for Lent<'_, P> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<P> Deref for Lent<'_, P> {
    type Target = P;

    fn deref(&self) -> &P {
        self.0
    }
}

impl<P: Parent> Parent for Lent<'_, P> {
    #[inline]
    fn enter<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.enter(call)
    }

    #[inline]
    fn __enter_alone<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.__enter_alone(call)
    }

    #[inline]
    fn __locate<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        self.0.__locate(call)
    }

    #[inline]
    fn __lineage(&self, lineage: &mut Lineage) {
        self.0.__lineage(lineage);
    }
}

/// A parent of which a child can keep a clone.
#[diagnostic::on_unimplemented(
    message = "a child keeps a clone of its parent, and `{Self}` is not `Clone`",
    label = "cannot be cloned",
    note = "declare the parent `shared`, or let the child borrow it: `struct Child<'a>`"
)]
// Without `P`, rustc would replace the note with the advice to clone a reference.
pub trait Kept<P = Self>: Sized {
    /// The clone.
    fn keep(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<P: Clone> Kept for P {
    #[inline]
    fn keep(&self) -> Self {
        self.clone()
    }
}
