//! cuBLAS, dense linear algebra, and cuBLASXt, which spreads it over several GPUs.
//!
//! A function has its exported name, so C's `cublasSgemm` is [`cublasSgemm_v2`].

mod generated;
mod status;

pub use self::generated::*;
