//! One call of a declared kernel: its checks, and the launch.

use std::any::type_name;
use std::ffi::c_void;
use std::fmt::Arguments;
use std::num::NonZero;

use super::{Pointer, Signature, Size};
use crate::driver::memory::{Allocation, InUse};
use crate::driver::recording::{Argument, recorder};
use crate::driver::{Kernel, LaunchConfig, Stream};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) signature: &'static Signature,
    pub(super) stream: &'a Stream,
    pub config: &'a LaunchConfig,
}

impl Launch<'_> {
    #[cold]
    #[inline(never)]
    pub(super) fn refuse(self, problem: Arguments<'_>) -> Error {
        Error::invalid_argument(format_args!("{} {problem}", self.kernel.title()))
    }

    /// The length that `pointers` share, for the parameter `name`. Absent ones have no say.
    #[inline]
    pub fn length<N: TryFrom<usize>>(self, name: &str, pointers: &[&Pointer<'_>]) -> Result<N> {
        let mut present =
            pointers.iter().filter(|it| it.allocation.is_some()).map(|it| (it.name, it.len));
        let (first, len) = present.next().unwrap_or_default();
        if let Some((other, its)) = present.find(|(_, its)| *its != len) {
            return Err(self.refuse(format_args!(
                "needs `{first}` and `{other}` equally long, not {len} and {its}"
            )));
        }
        N::try_from(len).map_err(move |_| {
            self.refuse(format_args!(
                "takes `{name}` as {}, which cannot hold {len}",
                type_name::<N>()
            ))
        })
    }

    #[inline]
    fn compute(self, text: &str, size: Size) -> Result<u64> {
        size.0.ok_or_else(move || {
            self.refuse(format_args!(
                "needs `{text}`, which is negative, overflows or divides by zero"
            ))
        })
    }

    #[inline]
    pub fn check_length(self, pointer: &Pointer<'_>, text: &str, size: Size) -> Result<()> {
        let &Pointer { name, len, allocation: Some(_), .. } = pointer else { return Ok(()) };
        match self.compute(text, size)? {
            size if size == len as u64 => Ok(()),
            size => Err(self.refuse(format_args!(
                "needs `{text}` = {size} elements in `{name}`, which has {len}"
            ))),
        }
    }

    #[inline]
    pub fn cluster(self) -> [u32; 3] {
        self.config.cluster.unwrap_or([1; 3])
    }

    /// `what` is the grid, the block or the cluster.
    #[inline]
    pub fn check_shape(
        self,
        what: &str,
        given: [u32; 3],
        text: &str,
        [x, y, z]: [Size; 3],
    ) -> Result<()> {
        match [self.compute(text, x)?, self.compute(text, y)?, self.compute(text, z)?] {
            needed if needed == given.map(u64::from) => Ok(()),
            needed => Err(self.refuse(format_args!("needs a {what} of {needed:?}, not {given:?}"))),
        }
    }

    #[inline]
    pub fn check_shared(self, text: &str, size: Size) -> Result<()> {
        match (self.compute(text, size)?, self.config.shared_memory) {
            (needed, given) if needed <= given.into() => Ok(()),
            (needed, given) => Err(self.refuse(format_args!(
                "needs {needed} bytes of dynamic shared memory, not {given}"
            ))),
        }
    }

    #[inline]
    pub fn check_cooperative(self) -> Result<()> {
        if self.config.is_cooperative {
            Ok(())
        } else {
            Err(self.refuse(format_args!("needs a cooperative launch")))
        }
    }

    /// # Safety
    /// `arguments` must be the kernel's, and it must touch no memory that is freed before it ends,
    /// which `pointers` are not. `parameters` says which arguments a graph may set to any value.
    #[inline]
    pub unsafe fn start(
        self,
        arguments: &mut [*const c_void],
        pointers: &[&Pointer<'_>],
        parameters: &[(usize, Option<NonZero<u64>>)],
    ) -> Result<()> {
        let (stream, context) = (&*self.stream.target()?, self.stream.context());
        let memory = || pointers.iter().filter_map(|it| Some((it.name, it.allocation?, it.access)));
        if self.kernel.context() != context {
            return Err(self.refuse(format_args!("and the stream are in different contexts")));
        }
        if let Some((name, ..)) = memory().find(|(_, allocation, _)| {
            allocation.context() != context && !allocation.is_open_to(context)
        }) {
            return Err(
                self.refuse(format_args!("cannot reach `{name}`, which is in another context"))
            );
        }
        let _announced = stream.enter()?;
        let held = pointers.iter().filter(|it| it.is_held).filter_map(|it| it.allocation);
        let _in_use = InUse::begin(held.map(Allocation::state))?;
        memory().try_for_each(|(_, allocation, access)| allocation.begin(stream, access))?;
        // SAFETY: the caller vouches for it.
        let queued = unsafe { stream.launch_unguarded(self.kernel, self.config, arguments) };
        memory().for_each(|(_, allocation, access)| allocation.end(stream, access));
        if recorder::is_active() && queued.is_ok() {
            // SAFETY: as above.
            return unsafe { self.record(stream, arguments, parameters) };
        }
        queued
    }

    /// Tells the recording of a launch that it has taken.
    ///
    /// # Safety
    /// `arguments` must be the kernel's.
    #[cold]
    #[inline(never)]
    unsafe fn record(
        self,
        stream: &Stream,
        arguments: &[*const c_void],
        parameters: &[(usize, Option<NonZero<u64>>)],
    ) -> Result<()> {
        recorder::keep_kernel(self.kernel);
        if !self.signature.is_safe {
            return recorder::forbid_unless_trusted(
                self.kernel.title() + ", which is no `safe fn`,",
            );
        }
        if parameters.iter().all(|(_, parameter)| parameter.is_none()) {
            return Ok(());
        }
        let copy = |(index, (value, declared)): (usize, (&*const c_void, &super::Parameter))| {
            let parameter = parameters.iter().find(|(at, _)| *at == index).and_then(|it| it.1);
            // SAFETY: the caller vouches for it.
            unsafe { Argument::copy(*value, declared.size(), parameter) }
        };
        let arguments = arguments.iter().zip(self.signature.parameters).enumerate().map(copy);
        recorder::note_parameters(stream, self.kernel, self.config, arguments.collect())
    }
}
