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

#[doc(hidden)]
#[path = "declared/mod.rs"]
pub mod __declared;
mod callbacks;
mod code;
mod context;
mod current;
mod device;
mod generated;
mod memory;
pub(crate) mod ownership;
pub(crate) mod status;
mod work;

pub use bytemuck::Pod;

#[doc(inline)]
pub use self::__declared::{OptionalView, OptionalViewMut};
pub use self::callbacks::{HostCall, LogListener};
pub use self::code::{Kernel, Linked, Linker, Module};
pub use self::context::Context;
pub use self::device::{Device, version};
pub use self::generated::*;
pub use self::memory::{
    DeviceBuffer, DeviceView, DeviceViewMut, MemoryPool, Pending, PinnedBuffer, PoolStatistics,
    Refused, SharedView,
};
pub use self::ownership::guard::set_capture_timeout;
pub use self::work::{
    ArgumentList, ByValue, CopySource, CopyTarget, Event, Graph, KernelArg, KernelArgs,
    LaunchConfig, OrNull, Rows, Stream,
};
