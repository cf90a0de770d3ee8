//! The CUDA runtime API.

mod generated;
mod status;

pub use self::generated::*;
