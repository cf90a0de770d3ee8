//! NVVM, which compiles NVVM IR to PTX.
//!
//! Items with C's names are the complete C API. [`Program`] compiles in safe Rust.

mod generated;
mod program;
mod status;

pub use self::generated::*;
pub use self::program::{Program, ir_version};
