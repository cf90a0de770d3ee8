//! Call CUDA from Rust, safely. Building needs no toolkit, and one binary runs on CUDA 11.8 to 13.x or
//! says why it cannot.
//!
//! ```no_run
//! # #[cfg(all(feature = "driver", feature = "nvrtc"))] mod example {
//! use cuda_api::cuda_api;
//! use cuda_api::driver::{Context, Device, LaunchConfig};
//!
//! #[cuda_api(kernels = Ops, source = "__global__ void twice(int *x, size_t n) {
//!     size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
//!     if (i < n) x[i] *= 2;
//! }")]
//! unsafe extern "C" {
//!     safe fn twice(#[slice(len = n)] x: *mut i32, n: usize);
//! }
//!
//! fn run() -> cuda_api::Result<Vec<i32>> {
//!     let context = Context::primary(Device::get(0)?)?;
//!     let (ops, stream) = (Ops::compile(&context)?, context.stream()?);
//!     let mut numbers = stream.alloc_from(&[1, 2, 3])?;
//!     ops.twice(&stream, LaunchConfig::for_elements(3), &mut numbers)?;
//!     numbers.to_vec()
//! }
//! # }
//! ```
//!
//! Each of NVIDIA's libraries is a module. Its safe types are at the top of that module, and its
//! complete C API is in the module's `sys`. A C function is found at its first call, is refused if the
//! installed version does not fit, and returns [`Result`]. [`#[cuda_api]`](macro@cuda_api) declares a
//! function of any other library in the same way.
//!
//! # Where to look
//!
//! | to | use |
//! |---|---|
//! | choose a GPU, and queue work on it | `Device`, `Context`, `Stream` and `Event` in `driver` |
//! | hold data | `DeviceBuffer`, `DeviceView` and `PinnedBuffer` in `driver` |
//! | run your own kernels | [`#[cuda_api(kernels = ...)]`](macro@cuda_api), or `nvrtc::Compiler` with `driver::Module` |
//! | replay work with one call | `driver::RecordedGraph` |
//! | multiply matrices | `cublas::Blas`, `cublaslt::BlasLt` |
//! | draw random numbers, transform or convolve | `curand::Generator`, `cufft::RealFft`, `cudnn::Dnn` |
//! | work on several GPUs | `nccl::Communicator` |
//! | read files into a GPU | `cufile::File` |
//! | monitor or profile | `nvml::Nvml`, `nvtx::range` |
//! | fall back to the CPU | [`Error::is_unavailable`], [`Function::is_available`] |
//! | say where the libraries are | [`Search`], [`libraries`] |
//!
//! # Features
//!
//! No feature is on by default, and the attribute needs none.
//!
//! | feature | adds |
//! |---|---|
//! | a library's name, such as `driver`, `nvrtc` or `cublas` | its module. The math libraries' safe types also need `driver` |
//! | `cache` | a cache on disk for `nvrtc::Compiler` |
//! | `extras` | the driver's rarer types, such as managed memory, textures and green contexts |
//! | `ipc` | sharing buffers, pools and events between processes, on Linux |
//! | `half` | the `f16` and `bf16` of the crate `half`, as elements |
//! | `debug` | `Debug` for the C structs, which takes longer to compile |
//! | `tracing` | an event for each call |
//! | `doubles` | replacing any declared function in a test |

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
#[cfg(feature = "cudla")]
pub mod cudla;
#[cfg(feature = "cudnn")]
pub mod cudnn;
#[cfg(feature = "cudss")]
pub mod cudss;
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
#[cfg(feature = "cusparselt")]
pub mod cusparselt;
#[cfg(feature = "cutensor")]
pub mod cutensor;
#[cfg(feature = "driver")]
pub mod driver;
#[cfg(feature = "nccl")]
pub mod nccl;
#[cfg(feature = "nvcomp")]
pub mod nvcomp;
#[cfg(feature = "nvfatbin")]
pub mod nvfatbin;
#[cfg(feature = "nvjitlink")]
pub mod nvjitlink;
#[cfg(feature = "nvjpeg")]
pub mod nvjpeg;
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
#[cfg(any(feature = "cudart", feature = "nvrtc", feature = "nvjitlink"))]
mod callback;
mod code;
#[cfg(any(feature = "nvrtc", feature = "nvjitlink"))]
mod compute_cache;
#[allow(dead_code, reason = "nearly every feature needs it")]
mod device_status;
#[allow(dead_code, reason = "nearly every feature needs it")]
mod diagnosis;
#[cfg(all(
    feature = "driver",
    any(
        feature = "cublas",
        feature = "cudnn",
        feature = "cufft",
        feature = "curand",
        feature = "nccl",
        feature = "nvcomp",
        feature = "nvjpeg"
    )
))]
pub mod math;
#[cfg(any(feature = "nvrtc", feature = "nvvm"))]
mod nesting;
mod shared;
#[cfg(any(feature = "driver", feature = "nvrtc", feature = "nvjitlink", feature = "nvvm"))]
mod stack;

/// The C types that several libraries declare, such as streams, data types and half types.
///
/// They need no feature. `cargo cuda-api import` reuses them, so that a stream of ours goes
/// straight into a library that you declare.
pub mod types {
    pub use crate::shared::*;
}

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
