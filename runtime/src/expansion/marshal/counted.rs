//! Lists and strings whose size the function itself reports.

use std::fmt::Display;
use std::ptr;

use super::output::{Buffer, Start, before_nul, impossible, to_string};
use crate::call::{Result, Status, Symbol, fail};

/// How often a counted array is fetched before a list that keeps growing is an error.
const MAX_FETCHES: usize = 8;

/// What a counted array becomes.
#[diagnostic::on_unimplemented(
    message = "an array becomes a `Vec` or a `String`, and not `{Self}`",
    label = "not a `Vec` or a `String`"
)]
pub trait Fetched: Default {
    type Element;

    /// The value of `elements`, and how much of the array it took.
    fn read(elements: Vec<Self::Element>) -> (Self, usize);
}

impl<T> Fetched for Vec<T> {
    type Element = T;

    fn read(elements: Self) -> (Self, usize) {
        let used = elements.len();
        (elements, used)
    }
}

impl Fetched for String {
    type Element = u8;

    /// Some libraries count the NUL, some do not, and some leave the count as it came in. So it is
    /// the text that says how much was used.
    fn read(bytes: Vec<u8>) -> (Self, usize) {
        let bytes = before_nul(bytes);
        let used = bytes.len() + 1;
        (to_string(bytes), used)
    }
}

/// `gather` for a C function, of which the statuses in `too_small` report a short array.
pub fn fetch<R, L, N, S>(
    symbol: &'static Symbol,
    too_small: &[S],
    mut call: impl FnMut(*mut R::Element, L, *mut N) -> S,
) -> Result<R>
where
    R: Fetched<Element: Start>,
    L: TryFrom<usize>,
    N: TryFrom<usize> + TryInto<usize> + Copy + Display,
    S: Status<Output = ()> + PartialEq,
{
    gather(symbol, !too_small.is_empty(), |array, length, count| {
        let status = call(array, length, count);
        match status.success() {
            None if !too_small.contains(&status) => Err(fail(symbol, status)),
            output => Ok(output.is_some()),
        }
    })
}

/// [`fetch`], for a wrapper.
pub fn fetch_list<R, N, S>(
    symbol: &'static Symbol,
    too_small: &[S],
    mut call: impl FnMut(*mut R::Element, usize, *mut N) -> Result<()>,
) -> Result<R>
where
    R: Fetched<Element: Start>,
    N: TryFrom<usize> + TryInto<usize> + Copy + Display,
    S: Copy + PartialEq + 'static,
{
    gather(symbol, !too_small.is_empty(), |array, length, count| match call(array, length, count) {
        Err(error) if error.status().is_some_and(|status| too_small.contains(&status)) => Ok(false),
        result => result.map(|()| true),
    })
}

/// Asks `call` for the count with a null array, then for the elements, until it says that they fit.
/// It is given the array's capacity twice: by value, and in the count.
///
/// A function that never reports a short array cuts the list off in silence, so the array always
/// has room to spare and a full one is fetched again.
fn gather<R, L, N>(
    symbol: &'static Symbol,
    reports_short_arrays: bool,
    mut call: impl FnMut(*mut R::Element, L, *mut N) -> Result<bool>,
) -> Result<R>
where
    R: Fetched<Element: Start>,
    L: TryFrom<usize>,
    N: TryFrom<usize> + TryInto<usize> + Copy + Display,
{
    let mut attempt = |array: *mut R::Element, capacity: usize| -> Result<(usize, bool)> {
        let no_count = |count: &dyn Display| {
            impossible(symbol, format_args!("cannot fetch a list of {count} elements"))
        };
        let length = L::try_from(capacity).map_err(|_| no_count(&capacity))?;
        let mut count = N::try_from(capacity).map_err(|_| no_count(&capacity))?;
        let succeeded = call(array, length, &raw mut count)?;
        Ok((count.try_into().map_err(|_| no_count(&count))?, succeeded))
    };

    let (mut needed, succeeded) = attempt(ptr::null_mut(), 0)?;
    if succeeded && needed == 0 {
        return Ok(R::default());
    }
    for _ in 0..MAX_FETCHES {
        let mut buffer = Buffer::new(symbol, needed.saturating_add(needed / 2 + 4))?;
        let capacity = buffer.len();
        let (count, succeeded) = attempt(buffer.as_mut_ptr(), capacity)?;
        if succeeded && count <= capacity {
            let (value, used) = R::read(buffer.keep(symbol, count)?.into_vec());
            if used < capacity || reports_short_arrays {
                return Ok(value);
            }
        }
        needed = count.max(capacity);
    }
    Err(impossible(symbol, format_args!("the list was still growing after {MAX_FETCHES} attempts")))
}
