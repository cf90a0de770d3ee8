//! NVRTC, the run-time compiler for CUDA C++.

mod generated;
mod status;

pub use self::generated::*;
