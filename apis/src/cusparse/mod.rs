//! cuSPARSE, sparse linear algebra.

mod generated;
mod status;

pub use self::generated::*;
