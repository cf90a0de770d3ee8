//! A derived method's outputs on their way out of C.

use std::any::type_name;
use std::ffi::{c_char, c_void};
use std::fmt::Display;

use super::call::Call;
use super::owned::{Borrowed, Unique};
use crate::base::copy_string;
use crate::call::{Error, Outcome, Result, Status};
use crate::expansion::marshal::counted::Fetched;
use crate::expansion::marshal::input::length;
use crate::expansion::marshal::output::{Buffer, Start, impossible, written};

/// A value that a derived method can return for an output of the C type `C`. A handle also needs
/// its parent, of the type `P`, and any other output is generic over that.
#[diagnostic::on_unimplemented(
    message = "the C function gives `{C}` here, and that does not convert to `{Self}`",
    label = "has another C type, or lacks its `#[parent]`",
    note = "a function that returns a handle marks the handle's parent with `#[parent]`",
    note = "for any other value, change the type, or implement `cuda_api::handle::Output`"
)]
pub trait Output<C, P>: Sized {
    /// Converts what a call gave.
    ///
    /// # Errors
    /// If it is not a value that the function could give.
    ///
    /// # Safety
    /// The call must have succeeded, and `raw` be what `Self` stands for: a C string for a `String`,
    /// a new handle of `parent` for an owning type, and so on.
    unsafe fn convert(raw: C, parent: P, call: Call<'_>) -> Result<Self>;
}

/// What a call gave. As the receiver its type is known first, and rustc does not guess it from the
/// conversions that exist.
pub struct Given<C>(pub C);

impl<C> Given<C> {
    /// # Safety
    /// As for [`Output::convert`].
    #[inline]
    pub unsafe fn convert<T: Output<C, P>, P>(self, parent: P, call: Call<'_>) -> Result<T> {
        // SAFETY: the caller vouches for it.
        unsafe { T::convert(self.0, parent, call) }
    }
}

macro_rules! convert {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$raw:ident, $parent:tt, $call:tt| $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<P, $($generics)*> Output<$from, P> for $to {
            #[inline]
            unsafe fn convert($raw: $from, $parent: P, $call: Call<'_>) -> Result<Self> {
                $convert
            }
        }
    )*};
}

convert! {
    [T] T => T, |raw, _, _| Ok(raw);
    [] i32 => bool, |raw, _, _| Ok(raw != 0);
    [] u32 => bool, |raw, _, _| Ok(raw != 0);
    [] i64 => bool, |raw, _, _| Ok(raw != 0);
    [] u64 => bool, |raw, _, _| Ok(raw != 0);
    [] usize => bool, |raw, _, _| Ok(raw != 0);
    [S] Outcome<(), S> => bool, |raw, _, _| Ok(raw.is_success());
    // SAFETY: the caller vouches for the string.
    [] *const c_char => Option<String>, |raw, _, _| Ok(unsafe { copy_string(raw) });
    [] *const c_char => String, |raw, _, call| {
        // SAFETY: as above.
        Ok(unsafe { copy_string(written(call.symbol(), raw.cast_mut())?) }.unwrap_or_default())
    };
    [T, H: Output<*mut T, P>] *mut T => Option<H>, |raw, parent, call| {
        // SAFETY: the caller vouches for the handle.
        (!raw.is_null()).then(|| unsafe { H::convert(raw, parent, call) }).transpose()
    };
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $from:ty),*) => {$(
        impl<P, H: Unique + Output<$from, P>, $($generics)*> Output<$from, P> for Borrowed<'_, H> {
            #[inline]
            unsafe fn convert(raw: $from, parent: P, mut call: Call<'_>) -> Result<Self> {
                call.lends = true;
                // SAFETY: the caller vouches for the handle, which `Borrowed` gives up at once.
                unsafe { H::convert(raw, parent, call) }.map(Borrowed::new)
            }
        }
    )*};
}

borrowed!([T] *mut T, [] i32, [] u32, [] i64, [] u64, [] usize);

#[cold]
#[inline(never)]
fn too_large(call: Call<'_>, value: &dyn Display, ty: &str) -> Error {
    impossible(call.symbol(), format_args!("it reported {value}, which {ty} cannot hold"))
}

macro_rules! integers {
    ($($from:ty => $($to:ty),*;)*) => {convert! {$($(
        [] $from => $to, |raw, _, call| {
            raw.try_into().map_err(move |_| too_large(call, &{ raw }, type_name::<$to>()))
        };
    )*)*}};
}

integers! {
    i32 => u32, i64, u64, usize;
    u32 => i32, i64, u64, usize;
    i64 => i32, u32, u64, usize;
    u64 => i32, u32, i64, usize;
    usize => i32, u32, i64, u64;
}

/// The type of a C parameter that `out` can stand for.
#[diagnostic::on_unimplemented(
    message = "`out` needs a `*mut` parameter, and the C function takes `{Self}` here",
    label = "not an output",
    note = "move `out` to the parameter that the function writes through"
)]
pub trait Slot {
    type Value;

    fn of(value: &mut Self::Value) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T> Slot for *mut T {
    type Value = T;

    #[inline]
    fn of(value: &mut T) -> Self {
        value
    }
}

/// The argument through which C writes `value`.
#[inline]
pub fn slot<C: Slot>(value: &mut C::Value) -> C {
    C::of(value)
}

/// The type of a C parameter through which an array of `E` is written.
#[diagnostic::on_unimplemented(
    message = "the C function takes `{Self}` here, and that is not an array of `{E}`",
    label = "does not fit the return type",
    note = "return a `Vec` of the C elements; bytes make a `Vec<u8>` or a `String`"
)]
pub trait Elements<E> {
    fn of(first: *mut E) -> Self;
}

macro_rules! elements {
    ($([$($generics:tt)*] $element:ty => $target:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Elements<$element> for *mut $target {
            #[inline]
            fn of(first: *mut $element) -> Self {
                first.cast()
            }
        }
    )*};
}

elements!([E] E => E, [] u8 => i8, [] u8 => c_void);

/// The argument through which C writes the array at `first`.
#[inline]
pub fn elements<E, C: Elements<E>>(first: *mut E) -> C {
    C::of(first)
}

/// The `Vec` or `String` that C has written to `buffer`.
#[inline]
pub fn read<R: Fetched<Element = E>, E: Start>(buffer: Buffer<E>) -> Result<R> {
    Ok(R::read(buffer.into_vec()).0)
}

/// The argument that brings an array's `capacity` in, and takes the number written out.
#[inline]
pub fn counter<N: TryFrom<usize>>(
    call: Call<'_>,
    count: &mut N,
    capacity: usize,
) -> Result<*mut N> {
    *count = length(call.symbol(), "out.count()", &[capacity])?;
    Ok(count)
}

/// The statuses that report a short array. Any other type would never match.
#[inline]
pub fn retry<S: Status>(status: S) -> [S; 1] {
    [status]
}

/// What a function returns whose value the method has no use for.
#[diagnostic::on_unimplemented(
    message = "this function returns `{Self}`, which the method would lose",
    label = "has a value of its own",
    note = "write `out = function(...)` to make that value an output"
)]
pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl Nothing for () {}

/// Proves that no value is lost.
#[inline]
pub fn nothing(_: impl Nothing) {}
