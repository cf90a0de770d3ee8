//! Library search, version gates and errors for `#[cuda_api]`.
//!
//! Use it through the `cuda-api` crate, which re-exports all of it.

// The layers. Each imports only those before it: base, platform, search, call, libraries, expansion.
mod base;
mod call;
mod expansion;
// The name `search` is taken by the public module, which has items of three layers.
#[path = "search/mod.rs"]
mod finder;
pub mod libraries;
mod platform;

pub use crate::base::{InstalledVersion, ParseVersionError, Version, VersionRange};
#[cfg(feature = "doubles")]
pub use crate::call::double;
pub use crate::call::{
    Error, ErrorKind, Failure, Function, Library, Outcome, Result, Search, Status, Symbol,
};
pub use crate::expansion::{Attribute, Borrowed, ErrorSlot, IntoRaw};
pub use crate::finder::{LibraryFile, Loaded};
pub use crate::platform::Exports;

pub mod handle {
    //! The traits behind derived owning types, for extending them to types of your own.
    //!
    //! `#[cuda_api(handle = ...)]` on a struct makes a [`Handle`], and `#[cuda_api]` on its `impl`
    //! block derives methods. These convert each parameter with [`Argument`], run in the handle's
    //! [`Parent`], and convert each result with [`Output`].

    pub use crate::expansion::{
        Argument, Call, Handle, Lent, Output, Owned, Parent, ReadOnly, ReadWrite, Readable,
        Writable, WriteOnly,
    };
}

pub mod search {
    //! Finding a library: how to steer the search, and what it reports.
    //!
    //! The first usable file wins, in the order of [`Origin`]'s variants. Every place that was
    //! passed over is kept as an [`Attempt`], in [`Loaded::attempts`](crate::Loaded::attempts) or in
    //! [`Error::attempts`](crate::Error::attempts).

    pub use crate::base::{Attempt, Origin, Rejection};
    pub use crate::call::Search;
}

/// What expansions and this project's other crates call. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::base::contain;
    pub use crate::expansion::*;
    pub use crate::libraries::nvrtc::{Headers, Installation};
    pub use crate::platform::open_tool;
}
