//! cuFile, which moves data between files and device memory.

mod generated;
mod status;

pub use self::generated::*;
pub use self::status::IoSize;
