//! The CUDA driver API.

mod generated;
pub(crate) mod status;

pub use self::generated::*;
