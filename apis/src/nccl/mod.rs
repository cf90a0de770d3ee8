//! NCCL, collective communication between GPUs. Version ranges count NCCL's own releases.

mod generated;
mod initializer;
mod status;

pub use self::generated::*;
pub use self::initializer::*;
