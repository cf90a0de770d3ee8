//! A stack that is large enough for NVIDIA's compilers, which recurse without a limit.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::{io, thread};

use crate::{Library, Result};

/// NVRTC needs up to 9 KiB for each level of nesting. Only the pages that are used cost memory.
const SIZE: usize = 256 << 20;

thread_local! {
    /// Whether this is one of the threads that are started here.
    pub(crate) static IS_COMPILER: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which calls `library`, on a thread with a large stack, and waits for it.
///
/// Doubles cannot leave their thread, so a caller that has one for `library` does the work itself.
#[inline]
pub(crate) fn with_large_stack<T: Send>(
    library: &Library,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if is_doubled(library) {
        return work();
    }
    #[cfg(feature = "tracing")]
    let work = crate::__private::in_current_span(work);
    let mut result = None;
    on_new_thread(Box::new(|| result = Some(work())))?;
    result.unwrap_or_else(|| Err(io::Error::other("the compiler's thread did not run").into()))
}

/// It is not generic, since each use of `thread::scope` adds much to the time of a build.
fn on_new_thread(work: Box<dyn FnOnce() + Send + '_>) -> io::Result<()> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("cuda-compiler".into()).stack_size(SIZE);
        let work = || {
            IS_COMPILER.set(true);
            work();
        };
        let thread = builder.spawn_scoped(scope, work).map_err(|error| {
            let size = SIZE >> 20;
            let message = format!("cannot start a thread with {size} MiB of stack: {error}");
            io::Error::new(error.kind(), message)
        })?;
        thread.join().unwrap_or_else(|payload| resume_unwind(payload));
        Ok(())
    })
}

/// Whether this thread has a double of any function of `library`.
#[cfg(feature = "doubles")]
#[inline]
pub(crate) fn is_doubled(library: &Library) -> bool {
    crate::__private::has_double(library, |_| true)
}

#[cfg(not(feature = "doubles"))]
#[inline]
pub(crate) fn is_doubled(_: &Library) -> bool {
    false
}

/// Whether this thread has a double that takes the place of `function`, in any of its versions.
#[cfg(any(feature = "nvrtc", feature = "nvjitlink", all(feature = "cufile", unix)))]
#[cfg_attr(not(feature = "doubles"), allow(unused_variables))]
#[inline]
pub(crate) fn is_replaced(library: &Library, function: &str) -> bool {
    #[cfg(feature = "doubles")]
    return crate::__private::has_replacement(library, |name| name.contains(function));
    #[cfg(not(feature = "doubles"))]
    false
}
