//! NVTX, which annotates a program for profilers such as Nsight Systems.
//!
//! Items with C's names are the complete C API, and fail like any other when the library is missing.
//! [`mark`], [`range`] and [`Span`] never fail: with no library or no profiler they do nothing.
//!
//! ```
//! use cuda_api::nvtx;
//!
//! let _step = nvtx::range(c"step");
//! nvtx::mark(c"halfway");
//! ```

mod annotation;
mod generated;

pub use self::annotation::{Range, Span, mark, range};
pub use self::generated::*;
