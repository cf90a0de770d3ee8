//! Arguments whose number is known only at run time.

use std::ffi::c_void;
use std::{fmt, ptr};

use super::arguments::{KernelArg, KernelArgs, memory, parameter, sealed};
use crate::driver::memory::Allocation;

const INLINE: usize = 64;

/// A list that allocates only once it is longer than [`INLINE`].
#[derive(Clone)]
struct List<T> {
    inline: [T; INLINE],
    len: usize,
    spilled: Vec<T>,
}

impl<T: Copy> List<T> {
    #[inline]
    fn new(filler: T) -> Self {
        Self { inline: [filler; INLINE], len: 0, spilled: Vec::new() }
    }

    #[inline]
    fn push(&mut self, item: T) {
        if self.len == INLINE {
            self.spilled.extend(self.inline);
        }
        match self.inline.get_mut(self.len) {
            Some(place) => *place = item,
            None => self.spilled.push(item),
        }
        self.len += 1;
    }
}

impl<T> AsRef<[T]> for List<T> {
    #[inline]
    fn as_ref(&self) -> &[T] {
        self.inline.get(..self.len).unwrap_or(&self.spilled)
    }
}

impl<T> AsMut<[T]> for List<T> {
    #[inline]
    fn as_mut(&mut self) -> &mut [T] {
        self.inline.get_mut(..self.len).unwrap_or(&mut self.spilled)
    }
}

/// A kernel's arguments, which are pushed one by one. Up to 64 of them need no allocation.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream, kernel: &Kernel, inputs: &[DeviceBuffer<f32>], len: usize) -> cuda_api::Result<()> {
/// let mut arguments = ArgumentList::new();
/// for input in inputs {
///     arguments.push(input);
/// }
/// // SAFETY: the kernel takes one pointer for each input, and then their length.
/// unsafe { stream.launch(kernel, LaunchConfig::for_elements(len), arguments.push(&len)) }
/// # }
/// ```
#[derive(Clone)]
pub struct ArgumentList<'a>(List<&'a dyn KernelArg>);

impl<'a> ArgumentList<'a> {
    /// An empty list.
    #[inline]
    pub fn new() -> Self {
        Self(List::new(&()))
    }

    /// Adds a value, a buffer or a view.
    #[inline]
    pub fn push(&mut self, argument: &'a dyn KernelArg) -> &mut Self {
        self.0.push(argument);
        self
    }
}

impl Default for ArgumentList<'_> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for ArgumentList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArgumentList").field("len", &self.0.len).finish_non_exhaustive()
    }
}

macro_rules! impl_lists {
    ($($ty:ty => |$this:ident| $slice:expr;)*) => {$(
        impl KernelArgs for $ty {}

        impl sealed::Sealed for $ty {
            #[inline]
            fn parameters(&self) -> impl AsMut<[*const c_void]> {
                let ($this, mut parameters) = (self, List::new(ptr::null()));
                $slice.iter().for_each(|argument| parameters.push(parameter(*argument)));
                parameters
            }

            #[inline]
            fn memory(&self) -> impl Iterator<Item = &Allocation> {
                let $this = self;
                $slice.iter().filter_map(|argument| memory(*argument))
            }

            fn sizes(&self) -> impl AsRef<[Option<usize>]> {
                let ($this, mut sizes) = (self, List::new(None));
                $slice.iter().for_each(|argument| sizes.push(argument.__size(sealed::Launch)));
                sizes
            }
        }
    )*};
}

impl_lists! {
    &[&dyn KernelArg] => |slice| slice;
    &ArgumentList<'_> => |list| list.0.as_ref();
    &mut ArgumentList<'_> => |list| list.0.as_ref();
}
