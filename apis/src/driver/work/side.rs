//! Private streams for which another library keeps state.

use std::sync::{Arc, Mutex};

use super::Stream;
use crate::Result;
use crate::driver::Context;
use crate::driver::current::{self, Afterwards};
use crate::driver::generated::*;
use crate::driver::ownership::{lock, thread};

/// Tells the library that a stream is going.
type Deregister = unsafe fn(CUstream) -> Result<()>;

/// A stream that does not keep its context alive. It ends with the context, if not before.
pub(crate) struct SideStream {
    raw: CUstream,
    context: CUcontext,
    context_id: u64,
    /// It is `None` once the stream has ended.
    deregister: Mutex<Option<Deregister>>,
}

// SAFETY: the driver lets any number of threads use a stream and a context at once.
unsafe impl Send for SideStream {}
// SAFETY: as above.
unsafe impl Sync for SideStream {}

impl SideStream {
    /// # Safety
    /// `deregister` must be sound for a live stream that `register` has taken, until [`end`](Self::end).
    pub(crate) unsafe fn new(
        context: &Context,
        register: impl FnOnce(CUstream) -> Result<()>,
        deregister: Deregister,
    ) -> Result<Arc<Self>> {
        let stream: Stream = context.stream()?;
        register(stream.raw())?;
        let side = Arc::new(Self {
            raw: stream.into_raw(),
            context: context.as_raw(),
            context_id: context.releases().id,
            deregister: Mutex::new(Some(deregister)),
        });
        context.releases().end_with_the_context(&side);
        Ok(side)
    }

    #[inline]
    pub(crate) fn is_of(&self, context: &Context) -> bool {
        self.context_id == context.releases().id
    }

    /// This does not wait for a thread that is ending it.
    #[inline]
    pub(crate) fn has_ended(&self) -> bool {
        self.deregister.try_lock().is_ok_and(|it| it.is_none())
    }

    /// # Safety
    /// It must be of `context`, and must not be ended while the result lives.
    #[inline]
    pub(crate) unsafe fn borrow(&self, context: &Context) -> Stream {
        // SAFETY: the result keeps the context, and the caller rules out any other end.
        unsafe { Stream::borrow_raw(context, self.raw) }
    }

    /// Deregisters and destroys it, or waits for the thread that is doing so. If that fails, or this thread
    /// is in a callback, the stream is leaked, since its context may be gone by the time of a second try.
    pub(crate) fn end(&self) {
        if thread::may_call().is_err() {
            // A thread that has the lock may be waiting for this callback.
            return drop(self.deregister.try_lock().map(|mut state| state.take()));
        }
        let mut state = lock(&self.deregister);
        let Some(deregister) = state.take() else { return };
        // SAFETY: the stream is live and registered.
        let release =
            || unsafe { deregister(self.raw).and_then(|()| cuStreamDestroy_v2(self.raw)) };
        // SAFETY: the context's last value calls this too, and so waits for the lock. If that value is leaked or
        // is in a callback, a primary context is still retained, and `borrow_raw`'s caller vouches for any other.
        unsafe { current::run(self.context, || Afterwards::Restore, release) }.ok();
    }
}
