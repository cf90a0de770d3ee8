//! Which elements a part of an array has.

use std::any::type_name;
use std::ops::{Bound, Range, RangeBounds};

use crate::{Error, Result};

/// The elements that `range` names, if they are among `len`.
#[inline]
pub(super) fn get(range: &impl RangeBounds<usize>, len: usize) -> Option<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(start) => *start,
        Bound::Excluded(start) => start.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.checked_add(1)?,
        Bound::Excluded(end) => *end,
        Bound::Unbounded => len,
    };
    (start <= end && end <= len).then_some(start..end)
}

/// Like [`get`], but panics as a slice does.
#[inline]
#[track_caller]
pub(super) fn expect(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    match get(&range, len) {
        Some(range) => range,
        None => out_of_range(range.start_bound(), range.end_bound(), len),
    }
}

#[cold]
#[track_caller]
fn out_of_range(start: Bound<&usize>, end: Bound<&usize>, len: usize) -> ! {
    let start = match start {
        Bound::Included(start) => start.to_string(),
        Bound::Excluded(start) => (*start as u128 + 1).to_string(),
        Bound::Unbounded => String::new(),
    };
    let end = match end {
        Bound::Included(end) => format!("={end}"),
        Bound::Excluded(end) => end.to_string(),
        Bound::Unbounded => String::new(),
    };
    panic!("the range {start}..{end} is not within {len} elements")
}

/// How many `U`s the `len` `T`s at `address` make.
#[inline]
pub(super) fn cast<T, U>(address: u64, len: usize) -> Result<usize> {
    const { assert!(size_of::<U>() > 0, "a buffer's elements need a size") };
    let (size, name) = (len * size_of::<T>(), type_name::<U>());
    if !size.is_multiple_of(size_of::<U>()) {
        return Err(Error::invalid_argument(format_args!(
            "{size} bytes are no whole number of {name}"
        )));
    }
    if !address.is_multiple_of(align_of::<U>() as u64) {
        return Err(Error::invalid_argument(format_args!(
            "the address {address:#x} is not aligned for {name}"
        )));
    }
    Ok(size / size_of::<U>())
}
