//! A handle's settings and figures, which C reaches through one pair of functions and a key.

use std::ffi::c_void;
use std::fmt::{self, Display};
use std::marker::PhantomData;

use super::call::Call;
use crate::call::{Error, Result};
use crate::expansion::marshal::output::impossible;

/// An attribute of the handle `H`, whose value is a `T`. The handle's `get` and `set` take it.
pub struct Attribute<H, T, Access = ReadWrite> {
    get: fn(&H) -> Result<T>,
    set: fn(&H, T) -> Result<()>,
    access: PhantomData<Access>,
}

/// Marks an [`Attribute`] that has `get` and `set`.
#[derive(Debug)]
pub enum ReadWrite {}

/// Marks an [`Attribute`] that has only `get`.
#[derive(Debug)]
pub enum ReadOnly {}

/// Marks an [`Attribute`] that has only `set`.
#[derive(Debug)]
pub enum WriteOnly {}

/// An access that allows `get`.
#[diagnostic::on_unimplemented(message = "this attribute cannot be read", label = "has no `get`")]
pub trait Readable {}

/// An access that allows `set`.
#[diagnostic::on_unimplemented(message = "this attribute cannot be set", label = "has no `set`")]
pub trait Writable {}

impl Readable for ReadWrite {}
impl Readable for ReadOnly {}
impl Writable for ReadWrite {}
impl Writable for WriteOnly {}

#[doc(hidden)]
impl<H, T, Access> Attribute<H, T, Access> {
    pub const UNSUPPORTED: Self = Self {
        get: |_| Err(Error::invalid_argument("this attribute cannot be read")),
        set: |_, _| Err(Error::invalid_argument("this attribute cannot be set")),
        access: PhantomData,
    };

    pub const fn with_get(self, get: fn(&H) -> Result<T>) -> Self {
        Self { get, ..self }
    }

    pub const fn with_set(self, set: fn(&H, T) -> Result<()>) -> Self {
        Self { set, ..self }
    }

    #[inline]
    pub fn get(self, handle: &H) -> Result<T> {
        (self.get)(handle)
    }

    #[inline]
    pub fn set(self, handle: &H, value: T) -> Result<()> {
        (self.set)(handle, value)
    }
}

impl<H, T, Access> Clone for Attribute<H, T, Access> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H, T, Access> Copy for Attribute<H, T, Access> {}

impl<H, T, Access> fmt::Debug for Attribute<H, T, Access> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attribute").finish_non_exhaustive()
    }
}

/// The type of the C parameter for an attribute's value, which is a `T`. Only a setter may take it
/// by value or as a constant.
#[diagnostic::on_unimplemented(
    message = "the C function takes `{Self}` for the value, and this attribute is `{T}`",
    label = "cannot carry the value",
    note = "the value travels as a `void *`, as a pointer to a number, or into `set` as itself"
)]
pub trait Carries<T, const IS_SETTER: bool> {
    fn of(value: &mut T) -> Self;
}

macro_rules! carries {
    ($([$($generics:tt)*] $ty:ty, $is_setter:tt => $parameter:ty, |$value:ident| $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Carries<$ty, $is_setter> for $parameter {
            #[inline]
            fn of($value: &mut $ty) -> Self {
                $convert
            }
        }
    )*};
    ($($number:ty),*) => {carries! {$(
        [const S: bool] $number, S => *mut $number, |value| value;
        [] $number, true => *const $number, |value| value;
        [] $number, true => $number, |value| *value;
    )*}};
}

carries! {
    [T: Copy, const S: bool] T, S => *mut c_void, |value| <*mut T>::cast(value);
    [T: Copy] T, true => *const c_void, |value| <*const T>::cast(value);
}
carries!(i32, u32, i64, u64, usize, f32, f64);

/// The argument for an attribute's value.
#[inline]
pub fn carry<const IS_SETTER: bool, T, C: Carries<T, IS_SETTER>>(value: &mut T) -> C {
    C::of(value)
}

/// Refuses a value of which the library wrote more or fewer bytes than `T` has.
#[inline]
pub fn check_size<T>(call: Call<'_>, written: impl TryInto<usize> + Copy + Display) -> Result<()> {
    let size = size_of::<T>();
    if written.try_into().ok() != Some(size) {
        return Err(impossible(
            call.symbol(),
            format_args!("it wrote {written} bytes of an attribute that has {size}"),
        ));
    }
    Ok(())
}
