//! Call CUDA from Rust.
//!
//! [`#[cuda_api]`](macro@cuda_api) turns a C signature into a function that finds its library at
//! run time, refuses a CUDA version that it does not fit, and returns one [`Error`] type. Building
//! needs no toolkit, and one binary runs on CUDA 11.8 to 13.x or says why it cannot.
//!
//! NVIDIA's libraries are declared that way here, each in a module behind a feature of the same
//! name. No feature is on by default, and the attribute needs none. The feature `debug` gives the C
//! structs and unions `Debug`, which takes longer to compile. With the feature `cache`,
//! `nvrtc::Compiler` keeps its results on disk.

// Labels each item with the feature that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

// Expansions name this crate `::cuda_api`, also inside it.
extern crate self as cuda_api;

// A module for each library. `cargo xtask regenerate` writes this list.
#[cfg(feature = "cublas")]
pub mod cublas;
#[cfg(feature = "cublaslt")]
pub mod cublaslt;
#[cfg(feature = "cudart")]
pub mod cudart;
#[cfg(feature = "cudnn")]
pub mod cudnn;
#[cfg(feature = "cufft")]
pub mod cufft;
#[cfg(feature = "cufile")]
pub mod cufile;
#[cfg(feature = "cupti")]
pub mod cupti;
#[cfg(feature = "curand")]
pub mod curand;
#[cfg(feature = "cusolver")]
pub mod cusolver;
#[cfg(feature = "cusolvermg")]
pub mod cusolvermg;
#[cfg(feature = "cusparse")]
pub mod cusparse;
#[cfg(feature = "cutensor")]
pub mod cutensor;
#[cfg(feature = "driver")]
pub mod driver;
#[cfg(feature = "nccl")]
pub mod nccl;
#[cfg(feature = "nvfatbin")]
pub mod nvfatbin;
#[cfg(feature = "nvjitlink")]
pub mod nvjitlink;
#[cfg(feature = "nvml")]
pub mod nvml;
#[cfg(feature = "nvrtc")]
pub mod nvrtc;
#[cfg(feature = "nvtx")]
pub mod nvtx;
#[cfg(feature = "nvvm")]
pub mod nvvm;

// What several libraries share.
#[cfg(any(feature = "driver", feature = "nvjitlink"))]
mod affinity;
mod code;
#[cfg(any(feature = "driver", feature = "cudart"))]
mod device_status;
#[cfg(any(feature = "nvrtc", feature = "nvvm"))]
mod nesting;
mod shared;
#[cfg(any(feature = "driver", feature = "nvrtc", feature = "nvjitlink", feature = "nvvm"))]
mod stack;

#[cfg(not(any(feature = "doubles", feature = "tracing")))]
#[doc = include_str!("attribute.md")]
#[doc = include_str!("owning-types.md")]
#[doc = include_str!("kernels.md")]
pub use cuda_api_macros::cuda_api;
#[cfg(any(feature = "doubles", feature = "tracing"))]
#[doc = include_str!("attribute.md")]
#[doc = include_str!("owning-types.md")]
#[doc = include_str!("kernels.md")]
pub use cuda_api_macros::cuda_api_instrumented as cuda_api;
#[doc = include_str!("callback.md")]
pub use cuda_api_macros::cuda_callback;
#[doc(inline)]
pub use cuda_api_runtime::*;

pub use crate::code::{CodeKind, DeviceCode};
