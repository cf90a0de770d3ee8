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

    /// Whether it ends with a NUL, which its count may leave out.
    const IS_TEXT: bool;

    /// The value of `elements`, and how much of the array it took.
    fn read(elements: Vec<Self::Element>) -> (Self, usize);
}

impl<T> Fetched for Vec<T> {
    type Element = T;
    const IS_TEXT: bool = false;

    fn read(elements: Self) -> (Self, usize) {
        let used = elements.len();
        (elements, used)
    }
}

/// Text that is still in the array that C wrote it to.
#[derive(Default)]
pub struct Text(Vec<u8>);

impl Text {
    /// What is not UTF-8 is replaced.
    pub fn into_string(self) -> String {
        to_string(self.0)
    }
}

#[diagnostic::do_not_recommend]
impl Fetched for Text {
    type Element = u8;
    const IS_TEXT: bool = true;

    /// Some libraries count the NUL, some do not, and some leave the count as it came in. So it is
    /// the text that says how much was used.
    fn read(bytes: Vec<u8>) -> (Self, usize) {
        let bytes = before_nul(bytes);
        let used = bytes.len() + 1;
        (Self(bytes), used)
    }
}

impl Fetched for String {
    type Element = u8;
    const IS_TEXT: bool = true;

    fn read(bytes: Vec<u8>) -> (Self, usize) {
        let (text, used) = Text::read(bytes);
        (text.into_string(), used)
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
/// has room to spare and a full one is fetched again. Two habits of libraries need more: some refuse
/// any count but the exact one, and some leave the count as it came in.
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
    let read = |buffer: Buffer<R::Element>, count: usize| -> Result<(R, usize)> {
        Ok(R::read(buffer.keep(symbol, count)?.into_vec()))
    };
    for _ in 0..MAX_FETCHES {
        let mut buffer = Buffer::new(symbol, needed.saturating_add(needed / 2 + 4))?;
        let capacity = buffer.len();
        let answer = attempt(buffer.as_mut_ptr(), capacity);
        // The array was long enough, so a refusal may mean that it was too long.
        let exact: Option<usize> = match answer {
            Ok((count, false)) if count < capacity => Some(count),
            Ok((count, false)) if count == capacity => Some(needed),
            Ok(_) => None,
            Err(_) => Some(needed),
        };
        if let Some(exact) = exact.filter(|exact| *exact > 0 && !R::IS_TEXT)
            && let Ok((count, true)) = attempt(buffer.as_mut_ptr(), exact)
            && count <= exact
        {
            return Ok(read(buffer, count)?.0);
        }
        let (mut count, succeeded) = answer?;
        if succeeded && count == capacity && !R::IS_TEXT {
            // The array is full, or the count was left alone. A list that has not changed tells which.
            (count, _) = attempt(ptr::null_mut(), 0)?;
            if count != needed && count != capacity {
                needed = count;
                continue;
            }
        }
        if succeeded && count <= capacity {
            let (value, used) = read(buffer, count)?;
            if used < capacity || reports_short_arrays {
                return Ok(value);
            }
        }
        needed = count.max(capacity);
    }
    Err(impossible(symbol, format_args!("the list was still growing after {MAX_FETCHES} attempts")))
}
