//! A handle, with all that keeps it valid.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe};

use super::call::Call;
use super::parent::Parent;
use super::release::{Keeper, Lineage, Waits};
use crate::call::{Error, ErrorKind, Result};

/// A type that `#[cuda_api(handle = ...)]` has derived.
///
/// # Safety
/// Only the attribute implements this trait.
pub unsafe trait Handle {
    /// The C type.
    type Raw: Copy + 'static;
    /// What it lives in: `()`, its `parent`, or a pair of them.
    type Parent: Parent;
    #[doc(hidden)]
    type __Threads: Suits<Self::Parent>;

    #[doc(hidden)]
    fn __owned(&self) -> &Owned<Self::Raw, Self::Parent, Self::__Threads>;

    /// What it lives in.
    #[inline]
    fn parent(&self) -> &Self::Parent {
        &self.__owned().parent
    }
}

/// A handle that has no clones.
///
/// # Safety
/// Only the attribute implements this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is `shared`, so a clone could outlive its handle here",
    label = "may have clones",
    note = "a `shared` type cannot be `Borrowed`, and no call can take its handle away"
)]
pub unsafe trait Unique: Handle {
    /// Whether the type has a destructor.
    const __DESTROYS: bool;
}

/// What a derived type holds: its raw handle `R` and its parent `P`. It destroys the handle on drop,
/// through the queue of the context that the parent belongs to, if there is one.
pub struct Owned<R, P, T> {
    raw: R,
    keeper: Option<Keeper>,
    parent: P,
    threads: PhantomData<(T, *const ())>,
}

/// What a handle's declaration promises about threads.
pub struct Threads<const SEND: bool, const SYNC: bool>;

#[diagnostic::on_unimplemented(
    message = "this handle cannot be sent to another thread",
    label = "its declaration does not promise `Send`",
    note = "if the library allows it, add `Send` to the type's `unsafe(...)`"
)]
pub trait PromisesSend {}

#[diagnostic::do_not_recommend]
impl<const SYNC: bool> PromisesSend for Threads<true, SYNC> {}

#[diagnostic::on_unimplemented(
    message = "this handle cannot be used by two threads at once",
    label = "its declaration does not promise `Sync`",
    note = "if the library allows it, add `Sync` to the type's `unsafe(...)`"
)]
pub trait PromisesSync {}

#[diagnostic::do_not_recommend]
impl<const SEND: bool> PromisesSync for Threads<SEND, true> {}

/// Any thread may destroy a `Send` handle whose release was put off, and may touch its parent then.
#[diagnostic::on_unimplemented(
    message = "this handle is promised to be `Send`, but cannot take its parent along",
    label = "needs `{P}` to be `Send`",
    note = "a parent that is cloned must be `Send`, and one that is borrowed must be `Sync`"
)]
pub trait Suits<P> {
    const IS_SEND: bool;
}

#[diagnostic::do_not_recommend]
impl<P: Send, const SYNC: bool> Suits<P> for Threads<true, SYNC> {
    const IS_SEND: bool = true;
}

#[diagnostic::do_not_recommend]
impl<P, const SYNC: bool> Suits<P> for Threads<false, SYNC> {
    const IS_SEND: bool = false;
}

// SAFETY: the declaration promises it of the handle.
unsafe impl<R, P: Send, T: PromisesSend> Send for Owned<R, P, T> {}
// SAFETY: as above.
unsafe impl<R, P: Sync, T: PromisesSync> Sync for Owned<R, P, T> {}

/// Takes charge of a new handle.
///
/// # Safety
/// `raw` must be live, belong to `parent`, and be the caller's to `destroy`. `clone` must give
/// nothing but clones of what `parent` holds.
#[inline]
pub unsafe fn own<H: Handle, C: 'static>(
    parent: H::Parent,
    clone: impl FnOnce() -> C,
    mut raw: H::Raw,
    waits: Waits,
    destroy: impl Fn(&mut H::Raw) -> Result<()> + Copy + 'static,
) -> Owned<H::Raw, H::Parent, H::__Threads> {
    let mut lineage = Lineage::default();
    parent.__lineage(&mut lineage);
    let clones = lineage.has_hand_written.then(|| Box::new(clone()) as _);
    let destroy = Box::new(move || destroy(&mut raw));
    let keeper = Keeper::new(lineage, clones, waits, H::__Threads::IS_SEND, destroy);
    Owned { raw, keeper: Some(keeper), parent, threads: PhantomData }
}

#[doc(hidden)]
impl<R: Copy, P, T> Owned<R, P, T> {
    /// # Safety
    /// `raw` must belong to `parent`, and stay live for as long as the result.
    #[inline]
    pub unsafe fn borrowed(parent: P, raw: R) -> Self {
        Self { raw, keeper: None, parent, threads: PhantomData }
    }

    #[inline]
    pub fn raw(&self) -> R {
        self.raw
    }

    #[inline]
    pub fn keeper(&self) -> Option<&Keeper> {
        self.keeper.as_ref()
    }

    /// Whether nothing else keeps the handle: no clone, and no child whose release was put off.
    #[inline]
    pub fn is_last(&self) -> bool {
        self.keeper.as_ref().is_none_or(Keeper::is_last)
    }

    /// Gives up the handle without destroying it.
    #[inline]
    pub fn give_up(&self) -> R {
        self.keeper.iter().for_each(Keeper::give_up);
        self.raw
    }

    /// # Safety
    /// The type must be declared `shared`, and `parent` be a clone of this one's.
    #[inline]
    pub unsafe fn share(&self, parent: P) -> Self {
        Self { raw: self.raw, keeper: self.keeper.clone(), parent, threads: PhantomData }
    }
}

impl<R: Debug, P, T> Debug for Owned<R, P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

impl<R, P, T> Drop for Owned<R, P, T> {
    /// Having it is what makes a borrowed parent outlive the handle.
    #[inline]
    fn drop(&mut self) {
        self.keeper = None;
    }
}

/// A handle that a call returned, but that something else owns. It dereferences to the handle's
/// type, and destroys nothing.
// A second call gives the same handle, so like a reference it is `Send` only if `H` is `Sync`.
pub struct Borrowed<'a, H>(H, PhantomData<&'a H>);

impl<H: Unique> Borrowed<'_, H> {
    pub(super) fn new(handle: H) -> Self {
        handle.__owned().give_up();
        Self(handle, PhantomData)
    }
}

impl<H> Deref for Borrowed<'_, H> {
    type Target = H;

    fn deref(&self) -> &H {
        &self.0
    }
}

impl<H: Debug> Debug for Borrowed<'_, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Makes a call that takes `handle` away. Whether a failed one did so cannot be known, so the
/// handle is given up unless the call never reached the library. It runs inside the parents' `enter`,
/// which may replace the error that tells.
#[inline]
pub fn consume<H: Unique, T>(
    call: Call<'_>,
    handle: &H,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if H::__DESTROYS && handle.__owned().keeper.is_none() {
        return Err(call.named("self").refuse("is borrowed, and its owner will destroy it"));
    }
    if !handle.__owned().is_last() {
        return Err(call.named("self").refuse("has a child whose release was put off"));
    }
    let has_reached = |error: &Error| {
        matches!(error.kind(), ErrorKind::Status | ErrorKind::Io)
            && error.function() == Some(call.symbol().name())
    };
    // A panic may have come after the call, so it leaks the handle.
    let outcome = panic::catch_unwind(AssertUnwindSafe(make));
    if !matches!(&outcome, Ok(Err(error)) if !has_reached(error)) {
        handle.__owned().give_up();
    }
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// The type of a destructor's parameter for the handle `R`.
#[diagnostic::on_unimplemented(
    message = "this function destroys `{Self}`, but the handle is `{R}`",
    label = "not a destructor of this handle",
    note = "a destructor takes the handle, or a pointer to it"
)]
pub trait Destroys<R> {
    fn of(raw: &mut R) -> Self;
}

#[diagnostic::do_not_recommend]
impl<R: Copy> Destroys<R> for R {
    #[inline]
    fn of(raw: &mut R) -> Self {
        *raw
    }
}

#[diagnostic::do_not_recommend]
impl<R> Destroys<R> for *mut R {
    #[inline]
    fn of(raw: &mut R) -> Self {
        raw
    }
}

/// The argument that stands for `raw` in its destructor.
#[inline]
pub fn destroyed<R, C: Destroys<R>>(raw: &mut R) -> C {
    C::of(raw)
}
