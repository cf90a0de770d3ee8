//! The threads on which a linker may be used.
//!
//! nvJitLink and the driver leave a pointer to a linker's memory in each thread that works on it,
//! and take it back only from the thread that finishes. Any other crashes when it next compiles. So
//! each call gets a thread of its own, which then ends, until the user's thread gets involved.

use std::sync::OnceLock;
use std::thread::{self, ThreadId};

use crate::stack::is_doubled;
use crate::{Error, Library, Result};

/// The thread that may have worked on a linker, and so must be the one that finishes it.
#[derive(Debug, Default)]
pub(crate) struct Affinity(OnceLock<ThreadId>);

impl Affinity {
    /// Notes that this thread may work on the linker, unless another was first.
    pub(crate) fn bind(&self) {
        self.0.get_or_init(|| thread::current().id());
    }

    /// Makes a call that creates, changes or destroys the linker.
    #[cfg(feature = "nvjitlink")]
    pub(crate) fn run(
        &self,
        library: &Library,
        call: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        if self.stays_here(library)? {
            call()
        } else {
            crate::stack::with_large_stack(library, call)
        }
    }

    /// Whether the next call must be made on this thread, and not on one of its own.
    pub(crate) fn stays_here(&self, library: &Library) -> Result<bool> {
        // Doubles cannot leave their thread.
        if is_doubled(library) {
            self.bind();
        }
        match self.0.get() {
            Some(bound) if *bound != thread::current().id() => Err(Error::invalid_argument(
                "this linker must stay on the thread that called `as_raw` or `from_raw`",
            )),
            bound => Ok(bound.is_some()),
        }
    }
}
