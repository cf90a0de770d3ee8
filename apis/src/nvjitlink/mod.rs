//! nvJitLink, which links device code at run time.

mod generated;
mod status;

pub use self::generated::*;
