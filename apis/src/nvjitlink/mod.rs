//! nvJitLink, which links device code at run time.
//!
//! Items with C's names are the complete C API. [`Linker`] links in safe Rust.

mod faults;
mod generated;
mod linked;
mod linker;
mod status;

pub use self::generated::*;
pub use self::linked::Linked;
pub use self::linker::Linker;
