//! Starting a kernel.

use std::ffi::c_void;
use std::ptr;

use bytemuck::Pod;

use super::Stream;
use crate::Result;
use crate::driver::memory::{Access, Allocation};
use crate::driver::{DeviceBuffer, DeviceView, DeviceViewMut, Kernel, SharedView, cuLaunchKernel};

/// The threads that a kernel runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchConfig {
    /// The blocks in each dimension.
    pub grid: [u32; 3],
    /// The threads of a block in each dimension.
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory that each block gets.
    pub shared_memory: u32,
}

impl LaunchConfig {
    /// `grid` blocks of `block` threads.
    #[inline]
    pub const fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, shared_memory: 0 }
    }

    /// At least one thread for each of `count` elements, along `x`. The kernel must ignore the
    /// threads past the end. A count that no grid can cover makes the launch fail.
    #[inline]
    pub fn for_elements(count: usize) -> Self {
        const BLOCK: u32 = 256;
        let blocks = u32::try_from(count.div_ceil(BLOCK as usize)).unwrap_or(u32::MAX);
        Self::new([blocks.max(1), 1, 1], [BLOCK, 1, 1])
    }

    /// Gives each block `bytes` of dynamic shared memory.
    #[must_use]
    #[inline]
    pub const fn with_shared_memory(self, bytes: u32) -> Self {
        Self { shared_memory: bytes, ..self }
    }
}

/// A value that a kernel can take: plain data as itself, and a buffer as its device address.
///
/// # Safety
/// [`as_parameter`](Self::as_parameter) must point to the parameter's bytes for as long as `self`
/// is borrowed.
pub unsafe trait KernelArg {
    /// Where the bytes that the kernel receives are.
    fn as_parameter(&self) -> *const c_void;

    /// The memory that it stands for, and where its address is. A launch of ours uses these in place
    /// of [`as_parameter`](Self::as_parameter), so that the address does not escape.
    #[doc(hidden)]
    #[inline]
    fn __memory(&self, _: sealed::Launch) -> Option<(&Allocation, &u64)> {
        None
    }
}

// SAFETY: the value is its own bytes.
unsafe impl<T: Pod> KernelArg for T {
    #[inline]
    fn as_parameter(&self) -> *const c_void {
        ptr::from_ref(self).cast()
    }
}

macro_rules! impl_memory {
    ($($($ty:ty),* => |$this:ident| $parts:expr;)*) => {$($(
        // SAFETY: the address is in the value, or in an allocation that it borrows.
        unsafe impl<T> KernelArg for $ty {
            #[inline]
            fn as_parameter(&self) -> *const c_void {
                let $this = self;
                let (allocation, address): (&Allocation, &u64) = $parts;
                allocation.escape();
                ptr::from_ref(address).cast()
            }

            #[inline]
            fn __memory(&self, _: sealed::Launch) -> Option<(&Allocation, &u64)> {
                let $this = self;
                Some($parts)
            }
        }
    )*)*};
}

impl_memory! {
    &DeviceBuffer<T>, &mut DeviceBuffer<T> => |it| (&it.allocation, it.allocation.address());
    &SharedView<T> => |it| (&it.allocation, &it.address);
    DeviceView<'_, T>, &DeviceView<'_, T> => |it| (it.region.allocation, &it.region.address);
    DeviceViewMut<'_, T>, &mut DeviceViewMut<'_, T> => |it| (it.view.region.allocation, &it.view.region.address);
}

/// Where the bytes of an argument are.
#[inline]
fn parameter<A: KernelArg + ?Sized>(argument: &A) -> *const c_void {
    match argument.__memory(sealed::Launch) {
        Some((_, address)) => ptr::from_ref(address).cast(),
        None => argument.as_parameter(),
    }
}

/// A kernel's arguments: a tuple of up to 16 [`KernelArg`]s, or for any number, a slice of them
/// as `&[&dyn KernelArg]`. Only the slice allocates.
pub trait KernelArgs: sealed::Sealed {}

mod sealed {
    /// Keeps other crates from calling or overriding a method.
    pub struct Launch;

    pub trait Sealed {
        fn parameters(&self) -> impl AsMut<[*const std::ffi::c_void]>;
        fn memory(&self) -> impl Iterator<Item = &super::Allocation>;
    }
}

impl KernelArgs for &[&dyn KernelArg] {}

impl sealed::Sealed for &[&dyn KernelArg] {
    fn parameters(&self) -> impl AsMut<[*const c_void]> {
        Vec::from_iter(self.iter().map(|argument| parameter(*argument)))
    }

    fn memory(&self) -> impl Iterator<Item = &Allocation> {
        self.iter().filter_map(|argument| Some(argument.__memory(sealed::Launch)?.0))
    }
}

macro_rules! impl_tuples {
    (@one $($name:ident)*) => {
        impl<$($name: KernelArg),*> KernelArgs for ($($name,)*) {}

        impl<$($name: KernelArg),*> sealed::Sealed for ($($name,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn parameters(&self) -> impl AsMut<[*const c_void]> {
                let ($($name,)*) = self;
                [$(parameter::<$name>($name)),*]
            }

            #[inline]
            #[allow(non_snake_case)]
            fn memory(&self) -> impl Iterator<Item = &Allocation> {
                let ($($name,)*) = self;
                let all = [None, $(<$name as KernelArg>::__memory($name, sealed::Launch)),*];
                all.into_iter().flatten().map(|(allocation, _): (_, &u64)| allocation)
            }
        }
    };
    () => { impl_tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        impl_tuples!(@one $first $($rest)*);
        impl_tuples!($($rest)*);
    };
}

impl_tuples!(A B C D E F G H I J K L M N O P);

impl Stream {
    /// Queues a kernel. Every buffer among its arguments counts as written.
    ///
    /// # Safety
    /// - `arguments` must match the kernel's parameters in number, order and type.
    /// - The kernel must stay within the memory that it is given.
    /// - Host memory that it uses must stay allocated, and unused by the host, until it is done.
    /// - Device memory must stay allocated until then too. A [`DeviceBuffer`] of this stream's
    ///   context does, even if it is dropped; memory of another context or framework may not.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        config: LaunchConfig,
        arguments: impl KernelArgs,
    ) -> Result<()> {
        let LaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared_memory } = config;
        let mut parameters = arguments.parameters();
        let parameters = parameters.as_mut().as_mut_ptr().cast();
        let _announced = self.enter()?;
        arguments.memory().try_for_each(|memory| memory.begin(self, Access::Write))?;
        // SAFETY: the handles are live, the driver copies the arguments before it returns, and the
        // caller vouches for the rest.
        let queued = self.in_context(|stream| unsafe {
            cuLaunchKernel(
                kernel.as_raw(),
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
        arguments.memory().for_each(|memory| memory.end(self, Access::Write));
        queued
    }
}
