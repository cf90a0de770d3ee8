//! CUPTI: activity records, callbacks, sampling and the profiler.
//!
//! The `Default` of a `*_Params` struct fills in its `structSize`.

mod generated;
mod status;

pub use self::generated::*;
