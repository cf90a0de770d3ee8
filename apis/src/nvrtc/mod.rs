//! NVRTC, the run-time compiler for CUDA C++.
//!
//! Items with C's names are the complete C API. [`compile_ptx`] and [`Program`] compile in safe Rust.

mod cancel;
mod generated;
mod options;
mod outputs;
mod program;
mod status;

pub use self::generated::*;
pub use self::program::{Program, compile_ptx, supported_architectures, version};
