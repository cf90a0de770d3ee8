//! Storage that C writes to, and its way back into Rust values.

use std::convert::Infallible;
use std::fmt::{self, Display};
use std::io;

use crate::call::{Error, Result, Symbol};

/// The most that is allocated on a library's word. No log, binary or list comes near it, while a
/// garbage size could have the process killed for memory before any allocation fails.
const MAX_BYTES: usize = 1 << 31;

#[cold]
pub(in crate::expansion) fn impossible(symbol: &Symbol, problem: fmt::Arguments<'_>) -> Error {
    Error::from(io::Error::new(io::ErrorKind::InvalidData, problem.to_string())).in_call(symbol)
}

/// Refuses the null that an output keeps when `symbol` succeeds without writing it.
pub fn written<T>(symbol: &Symbol, pointer: *mut T) -> Result<*mut T> {
    if pointer.is_null() {
        return Err(impossible(
            symbol,
            format_args!("it reported success, but gave a null pointer"),
        ));
    }
    Ok(pointer)
}

/// The result of a function that was declared never to return.
#[cold]
pub fn returned(symbol: &Symbol) -> Result<Infallible> {
    Err(impossible(symbol, format_args!("it returned, but is declared with `-> !`")))
}

/// The `count` of elements that `symbol` says it wrote, if each array that is there holds as many.
#[inline]
pub fn filled<N: TryInto<usize> + Copy + Display>(
    symbol: &Symbol,
    count: N,
    lengths: &[impl Copy + Into<Option<usize>>],
) -> Result<usize> {
    let room = lengths.iter().copied().filter_map(Into::<Option<usize>>::into).min();
    match (count.try_into(), room) {
        (Ok(count), _) if room.is_none_or(|room| count <= room) => Ok(count),
        (_, Some(room)) => Err(impossible(
            symbol,
            format_args!("it reported {count} elements in an array of {room}"),
        )),
        (_, None) => Err(impossible(symbol, format_args!("it reported {count} elements"))),
    }
}

/// A type that has a value before the library writes one.
#[diagnostic::on_unimplemented(
    message = "#[out] needs a starting value, and `{Self}` has none",
    label = "does not implement `Default`",
    note = "a library may succeed without writing its output: implement `Default` for `{Self}`"
)]
pub trait Start: Sized {
    fn start() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> Start for T {
    #[inline]
    fn start() -> Self {
        T::default()
    }
}

/// The value of an output before the call.
#[inline]
pub fn start<T: Start>() -> T {
    T::start()
}

/// An array for C to fill. It hides one more element, for libraries that write a terminator past
/// the size that they report.
pub struct Buffer<T>(Vec<T>);

#[expect(clippy::len_without_is_empty, reason = "only expansions call this")]
impl<T: Start> Buffer<T> {
    /// Allocates `capacity` elements, or fails if that is absurd.
    pub fn new<N: TryInto<usize> + Copy + Display>(symbol: &Symbol, capacity: N) -> Result<Self> {
        let limit = MAX_BYTES / size_of::<T>().max(1);
        let mut elements = Vec::new();
        match capacity.try_into() {
            Ok(length) if length <= limit && elements.try_reserve_exact(length + 1).is_ok() => {
                elements.resize_with(length + 1, T::start);
                Ok(Self(elements))
            }
            _ => Err(impossible(
                symbol,
                format_args!("cannot allocate an output of {capacity} elements"),
            )),
        }
    }

    /// The capacity.
    pub fn len(&self) -> usize {
        self.0.len() - 1
    }

    /// Where C writes.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.as_mut_ptr()
    }

    /// Shortens it to the `count` of elements that `symbol` says it wrote.
    pub fn keep<N: TryInto<usize> + Copy + Display>(
        mut self,
        symbol: &Symbol,
        count: N,
    ) -> Result<Self> {
        let count = filled(symbol, count, &[self.len()])?;
        self.0.truncate(count + 1);
        Ok(self)
    }

    /// All elements.
    pub fn into_vec(mut self) -> Vec<T> {
        self.0.pop();
        self.0
    }
}

impl Buffer<u8> {
    /// The text before the first NUL, with what is not UTF-8 replaced.
    pub fn into_string(self) -> String {
        to_string(before_nul(self.into_vec()))
    }
}

pub(super) fn before_nul(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()));
    bytes
}

pub(super) fn to_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
