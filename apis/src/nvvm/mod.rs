//! NVVM, which compiles NVVM IR to PTX.

mod generated;
mod status;

pub use self::generated::*;
