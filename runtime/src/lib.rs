//! Library search, version gates and errors for `#[cuda_api]`.
//!
//! Use it through the `cuda-api` crate, which re-exports all of it.

mod c_enum;
mod callback;
#[cfg(feature = "doubles")]
pub mod double;
mod error;
mod exports;
mod failure;
mod file;
#[cfg(any(feature = "doubles", feature = "tracing"))]
mod instrument;
pub mod libraries;
mod library;
mod library_file;
mod marshal;
mod registry;
pub mod search;
mod status;
mod symbol;
mod sys;
#[cfg(feature = "tracing")]
mod trace;
mod version;

pub use crate::callback::{ErrorSlot, IntoRaw};
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::exports::Exports;
pub use crate::failure::Failure;
pub use crate::library::{Library, Loaded};
pub use crate::library_file::LibraryFile;
pub use crate::search::Search;
pub use crate::status::{Outcome, Status};
pub use crate::symbol::{Function, Symbol};
pub use crate::version::{InstalledVersion, ParseVersionError, Version, VersionRange};

/// What expansions call. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use std::ffi::{CStr, c_void};
    pub use std::option::Option;
    pub use std::primitive::{str, u8};
    pub use std::result::Result::{Err, Ok};
    pub use std::string::String;
    pub use std::vec::Vec;

    pub use crate::c_enum::{Repr, name_of, write_value};
    pub use crate::callback::{clear, guard, require};
    #[cfg(any(feature = "doubles", feature = "tracing"))]
    pub use crate::instrument::*;
    pub use crate::marshal::input::{
        c_string, c_strings, length, non_null, optional_c_string, or_null, pointers,
    };
    pub use crate::marshal::output::{Buffer, copy_string, fill, start, written};
    pub use crate::status::{Returns, accept, check_only};
    pub use crate::symbol::resolve;
}
