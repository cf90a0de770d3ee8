//! nvJitLink, which links device code at run time.
//!
//! Items with C's names are the complete C API. [`Linker`] links in safe Rust.

mod ffi;
mod generated;
mod linker;
mod status;

pub use self::generated::*;
pub use self::linker::{Linked, Linker};
