//! nvFatbin, which builds fat binaries at run time.
//!
//! Items with C's names are the complete C API. [`Builder`] packs in safe Rust.

mod builder;
mod generated;
mod status;

pub use self::builder::Builder;
pub use self::generated::*;
