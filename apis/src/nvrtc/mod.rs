//! NVRTC, the run-time compiler for CUDA C++.
//!
//! Items with C's names are the complete C API. [`Compiler`] compiles for a GPU in safe Rust.
//! [`Program`] and [`compile_ptx`] leave the choice of architecture to you.

#[cfg(feature = "cache")]
mod cache;
mod compiler;
mod generated;
mod headers;
mod options;
mod program;
mod status;

pub use self::compiler::{Compiler, FeatureSet};
pub use self::generated::*;
pub use self::headers::include_directories;
pub use self::program::{Program, compile_ptx, supported_architectures, version};
