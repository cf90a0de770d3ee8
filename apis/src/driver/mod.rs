//! The CUDA driver API.
//!
//! Items with C's names are the complete C API. [`Device`], [`Context`], [`DeviceBuffer`],
//! [`Stream`] and the types around them do the everyday jobs in safe Rust, and each gives its raw
//! handle for the rest.
//!
//! ```no_run
//! use cuda_api::driver::{Context, Device, DeviceBuffer, LaunchConfig, Module, Stream};
//!
//! # let ptx = cuda_api::DeviceCode::from_ptx("// ...")?;
//! let context = Context::primary(Device::get(0)?)?;
//! let kernel = Module::load(&context, &ptx)?.kernel("double")?;
//! let mut values = DeviceBuffer::from_slice(&context, &[1.0_f32, 2.0])?;
//! // SAFETY: `double` takes a `float *` and its length.
//! unsafe { Stream::new(&context)?.launch(&kernel, LaunchConfig::for_elements(2), (&mut values, 2_u32)) }?;
//! assert_eq!(values.to_vec()?, [2.0, 4.0]);
//! # Ok::<(), cuda_api::Error>(())
//! ```

mod buffer;
mod context;
mod device;
mod event;
mod ffi;
mod generated;
mod graph;
mod host_call;
mod jit;
mod launch;
mod linker;
mod log;
mod module;
mod owned;
mod pending;
mod pinned;
pub(crate) mod status;
mod stream;
mod tickets;

pub use bytemuck::Pod;

pub use self::buffer::DeviceBuffer;
pub use self::context::Context;
pub use self::device::{Device, version};
pub use self::event::Event;
pub use self::generated::*;
pub use self::graph::Graph;
pub use self::host_call::HostCall;
pub use self::launch::{KernelArg, KernelArgs, LaunchConfig};
pub use self::linker::{Linked, Linker};
pub use self::log::LogListener;
pub use self::module::{Kernel, Module};
pub use self::pending::Pending;
pub use self::pinned::PinnedBuffer;
pub use self::stream::Stream;
