//! cuRAND's host API, which fills device or host memory with random numbers.

mod generated;
mod status;

pub use self::generated::*;
