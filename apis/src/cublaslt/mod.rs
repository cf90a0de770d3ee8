//! cuBLASLt, flexible matrix multiplication.
//!
//! Its status, and the enums that it shares with cuBLAS, are those of [`cublas`](crate::cublas).

mod generated;

pub use self::generated::*;
