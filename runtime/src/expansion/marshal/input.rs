//! Checks and conversions of arguments on their way into C.

use std::any::type_name;
use std::{fmt, ptr};

use crate::call::{Error, Result, Symbol};

#[cold]
#[inline(never)]
pub(in crate::expansion) fn invalid(
    symbol: &Symbol,
    name: &str,
    problem: fmt::Arguments<'_>,
) -> Error {
    Error::invalid_argument(format_args!("`{name}` {problem}")).in_call(symbol)
}

/// A type that `#[non_null]` can test.
#[diagnostic::on_unimplemented(
    message = "#[non_null] needs a raw pointer, and `{Self}` is not one",
    label = "cannot be null",
    note = "remove the attribute"
)]
pub trait Pointer {
    fn is_null(&self) -> bool;
}

#[diagnostic::do_not_recommend]
impl<T> Pointer for *const T {
    #[inline]
    fn is_null(&self) -> bool {
        <*const T>::is_null(*self)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Pointer for *mut T {
    #[inline]
    fn is_null(&self) -> bool {
        <*mut T>::is_null(*self)
    }
}

/// Refuses a null pointer.
#[inline]
pub fn non_null<P: Pointer>(symbol: &Symbol, name: &str, pointer: P) -> Result<()> {
    if pointer.is_null() {
        return Err(invalid(symbol, name, format_args!("must not be null")));
    }
    Ok(())
}

/// The common length of some slices, as the C type `L`. Absent ones have no say.
#[inline]
pub fn length<L: TryFrom<usize>>(
    symbol: &Symbol,
    name: &str,
    lengths: &[impl Copy + Into<Option<usize>>],
) -> Result<L> {
    let mut lengths = lengths.iter().copied().filter_map(Into::<Option<usize>>::into);
    let length = lengths.next().unwrap_or(0);
    if let Some(other) = lengths.find(|other| *other != length) {
        return Err(invalid(
            symbol,
            name,
            format_args!("counts lists that must be equally long, not {length} and {other}"),
        ));
    }
    L::try_from(length).map_err(|_| {
        invalid(
            symbol,
            name,
            format_args!("is {}, which cannot hold the length {length}", type_name::<L>()),
        )
    })
}

/// A size that can be stamped on a field of the type `F`.
#[diagnostic::on_unimplemented(
    message = "a size needs an integer field, and this field is `{F}`",
    label = "cannot become `{F}`",
    note = "name another field, or convert the size yourself"
)]
pub trait Size<F> {
    fn convert(self) -> Option<F>;
}

#[diagnostic::do_not_recommend]
impl<N, F: TryFrom<N>> Size<F> for N {
    #[inline]
    fn convert(self) -> Option<F> {
        F::try_from(self).ok()
    }
}

/// A size as the type `F` of the field that it is stamped on.
#[inline]
pub fn fit<F>(symbol: &Symbol, name: &str, size: impl Size<F>) -> Result<F> {
    size.convert().ok_or_else(|| {
        invalid(symbol, name, format_args!("is {}, which cannot hold the size", type_name::<F>()))
    })
}

/// The address of an optional value.
#[inline]
pub fn mut_or_null<T>(value: &mut Option<&mut T>) -> *mut T {
    value.as_deref_mut().map_or(ptr::null_mut(), ptr::from_mut)
}

/// The address of an optional slice.
#[inline]
pub fn slice_or_null<T>(slice: Option<&[T]>) -> *const T {
    slice.map_or(ptr::null(), <[T]>::as_ptr)
}

/// The address of an optional slice that C may write to.
#[inline]
pub fn mut_slice_or_null<T>(slice: &mut Option<&mut [T]>) -> *mut T {
    slice.as_deref_mut().map_or(ptr::null_mut(), <[T]>::as_mut_ptr)
}
