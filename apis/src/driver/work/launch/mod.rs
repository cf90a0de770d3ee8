//! Starting a kernel.

mod arguments;
mod config;
mod list;
mod options;
mod refusal;
#[cfg(feature = "extras")]
mod share;

use std::ffi::c_void;
use std::ptr;

pub use self::arguments::{ByValue, KernelArg, KernelArgs, OrNull};
pub use self::config::LaunchConfig;
pub use self::list::ArgumentList;
use super::Stream;
use crate::Result;
use crate::driver::Kernel;
use crate::driver::generated::*;
use crate::driver::memory::Access;
use crate::driver::recording::recorder;

impl Stream {
    /// Queues a kernel. Every buffer among its arguments counts as written.
    ///
    /// A [declared kernel](macro@crate::cuda_api#kernels) has its arguments checked, and needs no
    /// `unsafe`. Here only a debug build compares their sizes, if the driver is of CUDA 12.4 or later.
    ///
    /// # Safety
    /// - `arguments` must match the kernel's parameters in number, order and type.
    /// - The kernel must stay within the memory that it is given.
    /// - Host memory that it uses must stay allocated, and unused by the host, until it is done.
    /// - Device memory must stay allocated until then too. A [`DeviceBuffer`](crate::driver::DeviceBuffer)
    ///   of this stream's context does, even if it is dropped; memory of another context or framework may not.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        config: LaunchConfig,
        arguments: impl KernelArgs,
    ) -> Result<()> {
        recorder::forbid_unless_trusted("the untyped `launch`")?;
        #[cfg(debug_assertions)]
        kernel.check_sizes(arguments.sizes().as_ref())?;
        let mut parameters = arguments.parameters();
        let stream = &*self.target()?;
        let _announced = stream.enter()?;
        if recorder::is_active() {
            recorder::keep_kernel(kernel);
        }
        arguments.memory().try_for_each(|memory| memory.begin(stream, Access::Write))?;
        // SAFETY: the caller vouches for it.
        let queued = unsafe { stream.launch_unguarded(kernel, &config, parameters.as_mut()) };
        arguments.memory().for_each(|memory| memory.end(stream, Access::Write));
        queued
    }

    /// # Safety
    /// As for [`launch`](Self::launch), and the caller must have passed the guard.
    #[inline]
    pub(in crate::driver) unsafe fn launch_unguarded(
        &self,
        kernel: &Kernel,
        config: &LaunchConfig,
        parameters: &mut [*const c_void],
    ) -> Result<()> {
        let LaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared_memory, .. } = *config;
        kernel.allow_shared_memory(shared_memory);
        let (function, parameters) = (kernel.as_raw(), parameters.as_mut_ptr().cast());
        // SAFETY: the handles are live, the driver copies the arguments before it returns, and the
        // caller vouches for the rest.
        let queued = self.in_context(|stream| unsafe {
            #[cfg(feature = "extras")]
            if let Some(share) = self.green_context() {
                share.ensure_room(kernel, self, config)?;
            }
            if !config.is_plain() {
                return self.launch_with_options(kernel, config, parameters);
            }
            cuLaunchKernel(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_memory,
                stream,
                parameters,
                ptr::null_mut(),
            )
        });
        queued.map_err(|error| refusal::explain(error, kernel, self, config))
    }

    /// # Safety
    /// As for [`launch_unguarded`](Self::launch_unguarded).
    #[inline(never)]
    unsafe fn launch_with_options(
        &self,
        kernel: &Kernel,
        config: &LaunchConfig,
        parameters: *mut *mut c_void,
    ) -> Result<()> {
        // SAFETY: the caller vouches for it.
        options::with(config, self.raw(), |launch| unsafe {
            cuLaunchKernelEx(launch, kernel.as_raw(), parameters, ptr::null_mut())
        })
    }
}
