//! A derived method's arguments on their way into C.

use std::any::type_name;
use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::path::Path;
use std::ptr;

use super::call::Call;
use crate::call::{Error, Result};
use crate::expansion::marshal::text::{c_path, c_string, c_strings, pointers};

/// A value that a derived method can pass for a C parameter of the type `C`.
///
/// # Safety
/// What the C value refers to must stay valid for as long as the second part of the result does.
#[diagnostic::on_unimplemented(
    message = "the C function takes `{C}` here, and `{Self}` does not convert to that",
    label = "not an argument for `{C}`",
    note = "change the type, convert it in an expression, or implement `cuda_api::handle::Argument`"
)]
pub unsafe trait Argument<C> {
    /// The C value, and whatever must stay alive until the function has returned.
    ///
    /// # Errors
    /// If this value cannot be passed. The function is then not called.
    fn pass(self, call: Call<'_>) -> Result<(C, impl Sized)>;
}

/// Implements conversions that cannot fail, and need nothing but their source to stay alive.
macro_rules! convert {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$value:ident| $convert:expr;)*) => {$(
        // SAFETY: a reference in the source lasts as long as the result's second part may.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Argument<$to> for $from {
            #[inline]
            fn pass(self, _: Call<'_>) -> Result<($to, impl Sized)> {
                let $value = self;
                Ok(($convert, ()))
            }
        }
    )*};
}

convert! {
    [T] T => T, |value| value;
    [] bool => i32, |flag| flag.into();
    [] bool => u32, |flag| flag.into();
    [] bool => i64, |flag| flag.into();
    [] bool => u64, |flag| flag.into();
    [] bool => usize, |flag| flag.into();
    [T] *mut T => *const T, |pointer| pointer;
    [T] &T => *const T, |value| value;
    [T] &mut T => *const T, |value| value;
    [T] &mut T => *mut T, |value| value;
    [T] &[T] => *const T, |slice| slice.as_ptr();
    [T] &mut [T] => *const T, |slice| slice.as_ptr();
    [T] &mut [T] => *mut T, |slice| slice.as_mut_ptr();
    [T, const N: usize] &[T; N] => *const T, |array| array.as_ptr();
    [T, const N: usize] &mut [T; N] => *const T, |array| array.as_ptr();
    [T, const N: usize] &mut [T; N] => *mut T, |array| array.as_mut_ptr();
    [] &CStr => *const c_char, |text| text.as_ptr();
}

macro_rules! bytes {
    ($($to:ty),*) => {convert! {$(
        [] &[u8] => *const $to, |bytes| bytes.as_ptr().cast();
        [] &mut [u8] => *const $to, |bytes| bytes.as_ptr().cast();
        [] &mut [u8] => *mut $to, |bytes| bytes.as_mut_ptr().cast();
        [const N: usize] &[u8; N] => *const $to, |bytes| bytes.as_ptr().cast();
        [const N: usize] &mut [u8; N] => *const $to, |bytes| bytes.as_ptr().cast();
        [const N: usize] &mut [u8; N] => *mut $to, |bytes| bytes.as_mut_ptr().cast();
    )*}};
}

// `c_char` is `u8` or `i8`, depending on the platform.
bytes!(i8, c_void);

#[cold]
#[inline(never)]
fn too_large(call: Call<'_>, value: &dyn Display, ty: &str) -> Error {
    call.refuse(format_args!("is {value}, which {ty} cannot hold"))
}

macro_rules! integers {
    ($($from:ty => $($to:ty),*;)*) => {$($(
        // SAFETY: it refers to nothing.
        #[diagnostic::do_not_recommend]
        unsafe impl Argument<$to> for $from {
            #[inline]
            fn pass(self, call: Call<'_>) -> Result<($to, impl Sized)> {
                let refuse = move |_| too_large(call, &{ self }, type_name::<$to>());
                Ok((<$to>::try_from(self).map_err(refuse)?, ()))
            }
        }
    )*)*};
}

integers! {
    i32 => u32, i64, u64, usize;
    u32 => i32, i64, u64, usize;
    i64 => i32, u32, u64, usize;
    u64 => i32, u32, i64, usize;
    usize => i32, u32, i64, u64;
}

/// Moving a `Vec`, unlike moving a `CString`, leaves pointers into it valid.
#[inline]
fn keep(text: CString) -> (*const c_char, Vec<u8>) {
    let bytes = text.into_bytes_with_nul();
    (bytes.as_ptr().cast(), bytes)
}

// SAFETY: the result owns the copy.
#[diagnostic::do_not_recommend]
unsafe impl Argument<*const c_char> for &str {
    #[inline]
    fn pass(self, call: Call<'_>) -> Result<(*const c_char, impl Sized)> {
        c_string(call.symbol(), call.name(), self).map(keep)
    }
}

// SAFETY: the result owns the copy.
#[diagnostic::do_not_recommend]
unsafe impl Argument<*const c_char> for &Path {
    #[inline]
    fn pass(self, call: Call<'_>) -> Result<(*const c_char, impl Sized)> {
        c_path(call.symbol(), call.name(), self).map(keep)
    }
}

macro_rules! lists {
    ($($to:ty),*) => {$(
        // SAFETY: the result owns the copies, and the array of their addresses.
        #[diagnostic::do_not_recommend]
        unsafe impl Argument<$to> for &[&str] {
            #[inline]
            fn pass(self, call: Call<'_>) -> Result<($to, impl Sized)> {
                let texts = c_strings(call.symbol(), call.name(), self)?;
                let mut array = pointers(&texts);
                Ok((array.as_mut_ptr(), (array, texts)))
            }
        }
    )*};
}

lists!(*const *const c_char, *mut *const c_char);

macro_rules! optional {
    ($([$($generics:tt)*] $to:ty, $null:expr;)*) => {$(
        // SAFETY: null refers to nothing, and `A` vouches for the rest.
        #[diagnostic::do_not_recommend]
        unsafe impl<A: Argument<$to>, $($generics)*> Argument<$to> for Option<A> {
            #[inline]
            fn pass(self, call: Call<'_>) -> Result<($to, impl Sized)> {
                let (raw, kept) = self.map(|value| value.pass(call)).transpose()?.unzip();
                Ok((raw.unwrap_or($null), kept))
            }
        }
    )*};
}

optional! {
    [T] *const T, ptr::null();
    [T] *mut T, ptr::null_mut();
    // A device address.
    [] u64, 0;
}
