//! What the compilers' owning types have in common.

/// Gives a type with the one field `raw` its conversions, its `Drop` and `Send`.
///
/// The libraries let a handle move between threads, but not be used by two at once.
macro_rules! owns_handle {
    ($name:ident, $raw:ty, $destroy:path) => {
        impl $name {
            /// Adopts a handle, which will be destroyed on drop.
            ///
            /// # Safety
            /// `raw` must be live, and nothing else may use or destroy it.
            #[inline]
            pub unsafe fn from_raw(raw: $raw) -> Self {
                Self { raw }
            }

            /// The handle, for the C API.
            #[inline]
            pub fn as_raw(&self) -> $raw {
                self.raw
            }

            /// Gives up the handle without destroying it.
            #[inline]
            pub fn into_raw(self) -> $raw {
                std::mem::ManuallyDrop::new(self).raw
            }
        }

        impl Drop for $name {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: this owns the handle, and does not use it again.
                unsafe { $destroy(&raw mut self.raw) }.ok();
            }
        }

        // SAFETY: the handle is not tied to the thread that made it.
        unsafe impl Send for $name {}
    };
}

pub(crate) use owns_handle;
