//! A handle that lives in a context.

use std::fmt::Debug;
use std::mem::ManuallyDrop;

use super::Context;
use crate::Result;

/// A handle, the context that it keeps alive, and the call that releases it on drop.
#[derive(Debug)]
pub(super) struct Owned<R: Copy> {
    pub(super) raw: R,
    pub(super) context: Context,
    release: unsafe fn(R) -> Result<()>,
}

// SAFETY: the driver's handles may move between threads.
unsafe impl<R: Copy> Send for Owned<R> {}
// SAFETY: they may be used by several at once too. The types that own an exception, graphs and link
// states, use it only through `&mut self`.
unsafe impl<R: Copy> Sync for Owned<R> {}

impl<R: Copy + Debug> Owned<R> {
    /// # Safety
    /// `raw` must belong to `context`, and be the caller's to `release`.
    pub(super) unsafe fn new(
        context: &Context,
        raw: R,
        release: unsafe fn(R) -> Result<()>,
    ) -> Self {
        Self { raw, context: context.clone(), release }
    }

    /// Gives up the handle, and this reference to the context.
    pub(super) fn into_raw(self) -> R {
        let this = ManuallyDrop::new(self);
        // SAFETY: `this` is never dropped, so the field is moved out once.
        drop(unsafe { (&raw const this.context).read() });
        this.raw
    }
}

/// The `release` of a handle that is not ours.
pub(super) fn keep<R>(_: R) -> Result<()> {
    Ok(())
}

impl<R: Copy> Drop for Owned<R> {
    /// A failure here has already been reported by another call, or leaks the handle and no more.
    fn drop(&mut self) {
        // SAFETY: the handle is ours, its context is current, and it is not used again.
        self.context.run(|| unsafe { (self.release)(self.raw) }).ok();
    }
}

/// Gives a type its conversions to the handle in its field `owned`.
macro_rules! raw_handle {
    ($raw:ty) => {
        /// The handle, for the C API.
        #[inline]
        pub fn as_raw(&self) -> $raw {
            self.owned.raw
        }

        /// Gives up the handle without releasing it. It lasts only as long as its context does.
        #[inline]
        pub fn into_raw(self) -> $raw {
            self.owned.into_raw()
        }

        /// The context that it lives in.
        #[inline]
        pub fn context(&self) -> &$crate::driver::Context {
            &self.owned.context
        }
    };
}

pub(super) use raw_handle;
