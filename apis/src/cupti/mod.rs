//! CUPTI: activity records, callbacks, sampling and the profiler.
//!
//! The `Default` of a parameter struct fills in `structSize`. CUPTI may take only its own size, so a
//! struct that has grown has one form for each release's module, and so do its functions.

mod generated;
mod status;

pub use self::generated::*;
