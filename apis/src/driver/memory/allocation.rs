//! Device memory, apart from the type of its elements.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::driver::ownership::{Kind, thread};
use crate::driver::{CUdeviceptr, Context, cuMemFree_v2};

/// A buffer's share of its memory. A capture that uses the memory has a share too, so it is freed
/// only after the graph has been instantiated.
pub(in crate::driver) struct Allocation(Arc<Shared>);

/// The flags are read by the last owner, whom `Arc` orders after all that set them.
struct Shared {
    address: CUdeviceptr,
    context: Context,
    /// Whether its address was given out, so that any capture may be using it.
    has_escaped: AtomicBool,
    is_given_up: AtomicBool,
}

impl Shared {
    /// The call that frees it, unless there is none to make, and what that has to mind.
    fn retire(&mut self) -> Option<(Kind, impl FnMut() -> crate::Result<()> + Send + use<>)> {
        let (mut kind, address) = (Kind::WAITING, self.address);
        kind.may_be_captured = *self.has_escaped.get_mut();
        let is_ours = !std::mem::replace(self.is_given_up.get_mut(), true);
        // SAFETY: the memory is ours.
        is_ours.then_some((kind, move || unsafe { cuMemFree_v2(address) }))
    }
}

impl Drop for Shared {
    #[inline]
    fn drop(&mut self) {
        if let Some((kind, release)) = self.retire() {
            self.context.release(kind, release);
        }
    }
}

impl Allocation {
    /// # Safety
    /// `address` must come from `cuMemAlloc` in `context`, and be freed by nothing else.
    #[inline]
    pub(super) unsafe fn new(context: &Context, address: CUdeviceptr) -> Self {
        Self::of(context, address, false)
    }

    /// The driver refuses to allocate nothing.
    #[inline]
    pub(super) fn empty(context: &Context) -> Self {
        Self::of(context, 0, true)
    }

    #[inline]
    fn of(context: &Context, address: CUdeviceptr, is_given_up: bool) -> Self {
        Self(Arc::new(Shared {
            address,
            context: context.clone(),
            has_escaped: false.into(),
            is_given_up: is_given_up.into(),
        }))
    }

    #[inline]
    pub(super) fn context(&self) -> &Context {
        &self.0.context
    }

    /// The address, for a call that no capture can record.
    #[inline]
    pub(super) fn address(&self) -> CUdeviceptr {
        self.0.address
    }

    /// The address, for work that this thread is about to queue.
    #[inline]
    pub(in crate::driver) fn address_for_work(&self) -> &CUdeviceptr {
        if thread::capture().is_some() {
            self.share_with_capture();
        }
        &self.0.address
    }

    #[cold]
    #[inline]
    fn share_with_capture(&self) {
        let share = Arc::clone(&self.0);
        thread::after_capture(move || {
            if let Some(mut last) = Arc::into_inner(share)
                && let Some((kind, release)) = last.retire()
            {
                last.context.releases().push(kind, release);
                last.context.releases().catch_up_if_harmless();
            }
        });
    }

    /// The address, for a use that we will not see.
    #[inline]
    pub(in crate::driver) fn escaping_address(&self) -> &CUdeviceptr {
        if !self.0.has_escaped.load(Ordering::Relaxed) {
            self.0.has_escaped.store(true, Ordering::Relaxed);
        }
        &self.0.address
    }

    /// Gives up the memory without freeing it.
    #[inline]
    pub(super) fn into_address(self) -> CUdeviceptr {
        self.0.is_given_up.store(true, Ordering::Relaxed);
        self.address()
    }
}

impl Drop for Allocation {
    /// A buffer's drop waits for the device, also if a capture's share keeps it from being freed.
    #[inline]
    fn drop(&mut self) {
        let is_kept = Arc::strong_count(&self.0) > 1 && !self.0.is_given_up.load(Ordering::Relaxed);
        if is_kept && thread::is_free() {
            self.context().releases().wait_for_device();
        }
    }
}
