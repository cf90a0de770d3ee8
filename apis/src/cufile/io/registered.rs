//! Buffers that cuFile knows in advance.

use std::ffi::c_void;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use super::aliases::Claim;
use super::buffer::{prepare_for, within};
use super::registration::Registration;
use super::{Buffer, BufferMut, Driver, cuFileBufRegister};
use crate::Result;
use crate::driver::ownership::{drop_later, thread};
use crate::driver::{Context, Refused};

/// A buffer that is registered with cuFile, which spares its transfers a copy through a staging
/// buffer. Registering is slow, so it pays for a buffer that is used many times.
///
/// ```no_run
/// # use cuda_api::cufile::{Batch,Driver,File,Registered,Request};
/// # use cuda_api::driver::{DeviceBuffer,Stream};
/// # fn run(driver: &Driver, file: &File, buffer: DeviceBuffer<u8>) -> cuda_api::Result<()> {
/// let mut buffer = Registered::new(driver, buffer)?;
/// for block in 0..100 {
///     file.read_at(&mut buffer, .., block << 20)?;
/// }
/// # Ok(())
/// # }
/// ```
pub struct Registered<B> {
    /// The registration is dropped first. Both are taken once: by `into_inner`, or else by `drop`.
    parts: ManuallyDrop<(Registration, B)>,
    /// [`Self::put_off`], which `Drop` cannot name since it needs `B: 'static`.
    put_off: fn((Registration, B)),
}

impl<B: Buffer + 'static> Registered<B> {
    /// Registers all of `buffer`. If it [may be aliased](Buffer::may_be_aliased), the registration lasts
    /// until the transfers of its aliases have ended too.
    pub fn new(driver: &Driver, buffer: B) -> Result<Self> {
        Ok(Self::try_new(driver, buffer)?)
    }

    /// Like [`new`](Self::new), but an error gives the buffer back.
    pub fn try_new(driver: &Driver, buffer: B) -> Result<Self, Refused<B>> {
        // SAFETY: the memory is allocated, and `Self` keeps it so until it is deregistered.
        let register = || unsafe { cuFileBufRegister(buffer.base(), buffer.byte_len(), 0) };
        let take = |claim: Claim| match claim.take_over_registration(buffer.context()) {
            true => Ok(()),
            false => within(buffer.context(), register),
        };
        match prepare_for(&buffer).and_then(take) {
            // SAFETY: it is registered, and that is ours to undo.
            Ok(()) => Ok(unsafe { Self::from_registered(driver, buffer) }),
            Err(error) => Err(Refused::new(error, buffer)),
        }
    }

    /// Adopts a registration, which will be undone on drop.
    ///
    /// # Safety
    /// All of `buffer` must be registered, and be deregistered by nothing else.
    pub unsafe fn from_registered(driver: &Driver, buffer: B) -> Self {
        // SAFETY: the caller vouches for it.
        let registration = unsafe { Registration::new(driver, &buffer) };
        Self { parts: ManuallyDrop::new((registration, buffer)), put_off: Self::put_off }
    }

    /// Deregisters the buffer, and gives it back. In a callback or a capture the deregistration may be
    /// put off, until cuFile is next given that memory at the latest. In a capture, that call is
    /// refused instead if the memory is CUDA's.
    pub fn into_inner(self) -> B {
        // SAFETY: `self` is never dropped.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).parts) }.1
    }

    fn put_off((registration, buffer): (Registration, B)) {
        let context: Option<Context> = registration.entry.context.clone();
        // A context undoes it before the buffer's release, and sooner if cuFile is given an alias.
        let kept: Option<Registration> = Some(registration).filter(|_| context.is_none());
        // SAFETY: `new` refuses a callback, where nothing can be registered for `from_registered` either.
        unsafe { drop_later(context.as_ref(), (kept, buffer), false) };
    }
}

impl<B> Drop for Registered<B> {
    fn drop(&mut self) {
        // SAFETY: `self` is not used again.
        let parts = unsafe { ManuallyDrop::take(&mut self.parts) };
        let must_outlive_the_drop: bool = match (&parts.0.entry.context, thread::may_call()) {
            (None, call) => call.is_err(),
            (Some(_), Ok(())) => !thread::is_free(),
            // Our own buffers wait for their deregistration by themselves, but a view may be another's.
            (Some(_), Err(_)) => parts.0.may_be_aliased,
        };
        if must_outlive_the_drop {
            (self.put_off)(parts);
        }
    }
}

impl<B: fmt::Debug> fmt::Debug for Registered<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Registered").field(&self.parts.1).finish()
    }
}

/// There is no `DerefMut`, through which the memory could be replaced while it is registered.
impl<B> Deref for Registered<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.parts.1
    }
}

// SAFETY: it is `B`'s memory.
unsafe impl<B: Buffer> Buffer for Registered<B> {
    fn base(&self) -> *const c_void {
        self.parts.1.base()
    }

    fn byte_len(&self) -> usize {
        self.parts.1.byte_len()
    }

    fn context(&self) -> Option<&Context> {
        self.parts.1.context()
    }

    fn may_be_aliased(&self) -> bool {
        self.parts.1.may_be_aliased()
    }
}

// SAFETY: it is `B`'s memory.
unsafe impl<B: BufferMut> BufferMut for Registered<B> {
    fn base_mut(&mut self) -> *mut c_void {
        self.parts.1.base_mut()
    }
}
