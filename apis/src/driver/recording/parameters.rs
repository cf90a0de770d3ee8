//! Arguments that can be changed between replays.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::num::NonZero;
use std::{ptr, slice};

use super::{RecordedGraph, nodes};
use crate::driver::current::{self, Afterwards};
use crate::driver::generated::*;
use crate::driver::ownership::unique_number;
use crate::driver::{Kernel, LaunchConfig, Stream};
use crate::{Error, Result};

/// A value that a declared `safe fn` kernel takes in place of a `T`. A [`RecordedGraph`] remembers
/// where it went, and can [set](RecordedGraph::set) it there. Outside a recording it is just its value.
///
/// Its copies are the same parameter. An argument that a length or a shape depends on cannot be one.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream, graph: &mut RecordedGraph, factor: Parameter<f32>) -> cuda_api::Result<()> {
/// // `factor` was an argument of a kernel when the graph was recorded.
/// graph.set(factor, 0.5)?;
/// graph.replay(stream)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Parameter<T> {
    identity: NonZero<u64>,
    value: T,
}

impl<T: Copy + 'static> Parameter<T> {
    /// A parameter unlike any other.
    #[inline]
    pub fn new(value: T) -> Self {
        Self { identity: NonZero::<u64>::MIN.saturating_add(unique_number()), value }
    }

    /// The value that it was made with.
    #[inline]
    pub fn value(self) -> T {
        self.value
    }
}

/// What a declared `safe fn` kernel takes for a `T`: that value, or a [`Parameter`].
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{T}` here, and this is `{Self}`",
    label = "expected `{T}`, or a `Parameter<{T}>`"
)]
pub trait Scalar<T>: sealed::Sealed<T> {
    /// The value, and which parameter it is.
    #[doc(hidden)]
    fn __split(self) -> (T, Option<NonZero<u64>>);
}

mod sealed {
    pub trait Sealed<T> {}

    impl<T> Sealed<T> for T {}
    impl<T> Sealed<T> for super::Parameter<T> {}
}

#[diagnostic::do_not_recommend]
impl<T> Scalar<T> for T {
    #[inline]
    fn __split(self) -> (T, Option<NonZero<u64>>) {
        (self, None)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Scalar<T> for Parameter<T> {
    #[inline]
    fn __split(self) -> (T, Option<NonZero<u64>>) {
        (self.value, Some(self.identity))
    }
}

/// A copy of one argument of a launch. A struct's padding is not initialised.
pub(in crate::driver) struct Argument {
    bytes: Box<[MaybeUninit<u8>]>,
    parameter: Option<NonZero<u64>>,
}

impl Argument {
    /// # Safety
    /// `value` must point to `size` bytes.
    pub(in crate::driver) unsafe fn copy(
        value: *const c_void,
        size: usize,
        parameter: Option<NonZero<u64>>,
    ) -> Self {
        // SAFETY: the caller vouches for it.
        Self { bytes: unsafe { slice::from_raw_parts(value.cast(), size) }.into(), parameter }
    }
}

/// A launch that has parameters.
struct Launch {
    /// What the instantiated graph knows it by, and its node in its own recording. A recording
    /// that has conditions does not keep the latter, and cannot be a child, which alone needs it.
    node: CUgraphNode,
    recorded: CUgraphNode,
    /// It must be current for a change. That of a green context is not the graph's.
    context: CUcontext,
    function: CUfunction,
    config: LaunchConfig,
    arguments: Vec<Argument>,
    is_changed: bool,
}

// SAFETY: the handles reach the driver only through `&mut` of their graph.
unsafe impl Send for Launch {}
// SAFETY: as above.
unsafe impl Sync for Launch {}

impl Launch {
    /// Has `set` give its present values to the driver. `pointers` is only room to work in.
    ///
    /// # Safety
    /// Its context must be live.
    #[inline]
    unsafe fn set(
        &mut self,
        pointers: &mut Vec<*mut c_void>,
        set: impl FnOnce(&Self, &v11_8::CUDA_KERNEL_NODE_PARAMS) -> Result<()>,
    ) -> Result<()> {
        pointers.clear();
        pointers.extend(self.arguments.iter_mut().map(|it| it.bytes.as_mut_ptr().cast()));
        let LaunchConfig { grid, block, shared_memory, .. } = self.config;
        let values = v11_8::CUDA_KERNEL_NODE_PARAMS {
            func: self.function,
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: shared_memory,
            kernelParams: pointers.as_mut_ptr(),
            extra: ptr::null_mut(),
        };
        // SAFETY: the caller vouches for it.
        unsafe { current::run(self.context, || Afterwards::Restore, || set(self, &values)) }
    }
}

#[derive(Default)]
pub(super) struct Launches {
    all: Vec<Launch>,
    are_changed: bool,
}

impl Launches {
    /// Adds the launch that the capture of `stream` has just taken.
    pub(super) fn add(
        &mut self,
        stream: &Stream,
        kernel: &Kernel,
        config: &LaunchConfig,
        arguments: Vec<Argument>,
    ) -> Result<()> {
        let (node, function, config) = (nodes::last(stream)?, kernel.as_raw(), *config);
        self.all.push(Launch {
            node,
            recorded: node,
            context: stream.context_for_nodes()?,
            function,
            config,
            arguments,
            is_changed: false,
        });
        Ok(())
    }

    pub(super) fn nodes(&mut self) -> impl ExactSizeIterator<Item = &mut CUgraphNode> {
        self.all.iter_mut().map(|launch| &mut launch.node)
    }

    /// Says whether any launch has that parameter.
    fn set(&mut self, parameter: NonZero<u64>, bytes: &[MaybeUninit<u8>]) -> bool {
        let mut is_known = false;
        for Launch { arguments, is_changed, .. } in &mut self.all {
            for argument in arguments.iter_mut().filter(|it| it.parameter == Some(parameter)) {
                argument.bytes.copy_from_slice(bytes);
                (*is_changed, is_known) = (true, true);
            }
        }
        self.are_changed |= is_known;
        is_known
    }

    /// Tells the driver what has been set, with one call for each launch.
    ///
    /// # Safety
    /// `graph` must have been made from the graph of these nodes.
    #[inline]
    pub(super) unsafe fn apply(&mut self, graph: CUgraphExec) -> Result<()> {
        let mut pointers = Vec::new();
        for launch in self.all.iter_mut().filter(|launch| launch.is_changed) {
            // SAFETY: only scalars differ from the recorded launch, and a `safe fn` takes any.
            unsafe {
                launch.set(&mut pointers, |it, values| {
                    cuGraphExecKernelNodeSetParams(graph, it.node, values)
                })
            }?;
            launch.is_changed = false;
        }
        self.are_changed = false;
        Ok(())
    }

    /// Puts the present values into the recording's own nodes.
    ///
    /// # Safety
    /// Those must be live.
    #[inline]
    pub(super) unsafe fn write_back(&mut self) -> Result<()> {
        let mut pointers = Vec::new();
        self.all.iter_mut().try_for_each(|launch| {
            // SAFETY: as in `apply`.
            unsafe {
                launch.set(&mut pointers, |it, values| {
                    cuGraphKernelNodeSetParams(it.recorded, values)
                })
            }
        })
    }

    #[inline]
    pub(super) fn are_changed(&self) -> bool {
        self.are_changed
    }
}

impl RecordedGraph {
    /// Gives `parameter` a value for all later replays. Those that are queued keep theirs.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if no recorded launch was given it.
    #[inline]
    pub fn set<T: Copy + 'static>(&mut self, parameter: Parameter<T>, value: T) -> Result<()> {
        // SAFETY: any value can be read as bytes that may be uninitialised.
        let bytes = unsafe { slice::from_raw_parts(ptr::from_ref(&value).cast(), size_of::<T>()) };
        if !self.holdings.launches.set(parameter.identity, bytes) {
            return Err(Error::invalid_argument("no launch in the graph was given this parameter"));
        }
        Ok(())
    }
}
