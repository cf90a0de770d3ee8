//! nvFatbin, which builds fat binaries at run time.

mod generated;
mod status;

pub use self::generated::*;
