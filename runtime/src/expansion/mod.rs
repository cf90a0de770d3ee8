//! What expanded code calls. Apart from what the crate's root re-exports, none of it is public API.

mod c_enum;
mod callback;
mod handle;
#[cfg(any(feature = "doubles", feature = "tracing"))]
mod instrument;
mod marshal;
mod wrapper;

pub use std::ffi::{CStr, c_void};
pub use std::option::Option;
pub use std::path::Path;
pub use std::primitive::{str, u8, usize};
pub use std::result::Result::{Err, Ok};
pub use std::string::String;
pub use std::vec::Vec;

pub use self::c_enum::{Repr, name_of, write_value};
pub use self::callback::{ErrorSlot, IntoRaw, clear, guard, require};
pub use self::handle::argument::Argument;
pub use self::handle::attribute::{
    Attribute, ReadOnly, ReadWrite, Readable, Writable, WriteOnly, carry, check_size,
};
pub use self::handle::call::Call;
pub use self::handle::output::{Given, Output, counter, elements, nothing, read, retry, slot};
pub use self::handle::owned::{Borrowed, Handle, Owned, Threads, Unique, consume, destroyed, own};
pub use self::handle::parent::{Kept, Lent, Parent};
pub use self::handle::release::{Keeper, Lineage, Queue, Release, Waits};
#[cfg(any(feature = "doubles", feature = "tracing"))]
pub use self::instrument::*;
pub use self::marshal::counted::{Text, fetch, fetch_list};
pub use self::marshal::input::{
    fit, length, mut_or_null, mut_slice_or_null, non_null, slice_or_null,
};
pub use self::marshal::output::{Buffer, filled, returned, start, written};
pub use self::marshal::text::{
    c_path, c_paths, c_string, c_strings, optional_c_path, optional_c_string, or_null, pointers,
};
pub use self::wrapper::{Returns, accept, check_only, resolve};
pub use crate::base::copy_string;
#[cfg(feature = "tracing")]
pub use crate::call::trace::is_in_subscriber;

/// Without events, no subscriber runs.
#[cfg(not(feature = "tracing"))]
#[inline]
pub fn is_in_subscriber() -> bool {
    false
}
