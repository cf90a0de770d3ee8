//! What the math libraries' safe calls have in common.

#![allow(dead_code, reason = "each library needs a part of it")]

use std::any::Any;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard};

use bytemuck::Pod;

use crate::driver::ownership::{Announcement, lock, thread};
use crate::driver::recording::{Kept, recorder};
use crate::driver::{Context, DeviceView, DeviceViewMut, Stream};
use crate::{Error, Result};

/// A library's handle, which one call at a time can use. Clones share it.
pub(crate) struct Exclusive<T> {
    state: Arc<Mutex<T>>,
    context: Context,
}

impl<T: Any + Send> Exclusive<T> {
    pub(crate) fn new(context: &Context, state: T) -> Self {
        Self { state: Arc::new(Mutex::new(state)), context: context.clone() }
    }

    #[inline]
    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    /// The handle, for what queues no work.
    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        lock(&self.state)
    }

    /// Has `work` queue something. It is given the stream that takes the work, and a graph that is
    /// being recorded keeps the handle.
    #[inline]
    pub(crate) fn on<R>(
        &self,
        stream: &Stream,
        work: impl FnOnce(&mut T, &Stream) -> Result<R>,
    ) -> Result<R> {
        self.admit(stream)?;
        let stream = &*stream.target()?;
        // Before the lock, which the capture that this may wait for could need.
        let _announced = stream.enter()?;
        work(&mut self.lock(), stream)
    }

    /// Like [`on`](Self::on), for a handle that has streams or events of its own. They join a recording and
    /// stay in it to its end, so other threads wait for that.
    pub(crate) fn alone_on<R>(
        &self,
        stream: &Stream,
        work: impl FnOnce(&mut T, &Stream) -> Result<R>,
    ) -> Result<R> {
        self.admit(stream)?;
        let stream = &*stream.target()?;
        let _announced = self.reserve(stream)?;
        work(&mut self.lock(), stream)
    }

    /// Waits for another thread's recording that has the handle, and has this thread's take it. `stream`
    /// is the one that takes the work.
    pub(crate) fn reserve(&self, stream: &Stream) -> Result<Announcement> {
        recorder::reserve(Arc::as_ptr(&self.state).addr(), stream)
    }

    /// What a graph holds to keep the handle.
    #[inline]
    pub(crate) fn kept(&self) -> Kept {
        self.state.clone()
    }

    /// Checks that work can be queued on `stream`, and has a recording keep the handle.
    #[inline]
    pub(crate) fn admit(&self, stream: &Stream) -> Result<()> {
        if *stream.context() != self.context {
            return Err(Error::invalid_argument(
                "the handle and the stream are in different contexts",
            ));
        }
        if recorder::is_active() {
            thread::may_call()?;
            recorder::keep_handle(self.kept());
        } else if !thread::is_free() {
            thread::may_call()?;
            return Err(Error::invalid_argument(
                "`Graph::capture` cannot keep a library's memory: use `RecordedGraph`",
            ));
        }
        Ok(())
    }
}

impl<T> Clone for Exclusive<T> {
    fn clone(&self) -> Self {
        Self { state: Arc::clone(&self.state), context: self.context.clone() }
    }
}

/// Refuses a view called `name` whose `len` is not the one that `shape` has.
#[inline]
pub(crate) fn ensure_len(name: &str, len: usize, needed: usize, shape: impl Display) -> Result<()> {
    if len != needed {
        return Err(Error::invalid_argument(format_args!(
            "`{name}` has {len} elements, and {shape} needs {needed}"
        )));
    }
    Ok(())
}

/// The product of `factors`, if it is at most `limit`.
pub(crate) fn product(factors: impl IntoIterator<Item = usize>, limit: usize) -> Option<usize> {
    factors.into_iter().try_fold(1, usize::checked_mul).filter(|product| *product <= limit)
}

/// Libraries load several elements at once, and not all of them check that they can.
const ALIGNMENT: u64 = 16;

#[inline]
pub(crate) fn is_aligned(bytes: DeviceView<'_, u8>) -> bool {
    bytes.address().is_multiple_of(ALIGNMENT)
}

/// Has `work` read `view`, or a copy if that is not aligned.
pub(crate) fn reading<T: Pod, R>(
    stream: &Stream,
    view: DeviceView<'_, T>,
    work: impl FnOnce(DeviceView<'_, u8>) -> Result<R>,
) -> Result<R> {
    match view.into_bytes() {
        bytes if is_aligned(bytes) => work(bytes),
        bytes => work(stream.alloc_from(bytes)?.as_view()),
    }
}

/// Has `work` overwrite `view`, by way of a temporary if that is not aligned.
pub(crate) fn writing<T: Pod>(
    stream: &Stream,
    view: DeviceViewMut<'_, T>,
    work: impl FnOnce(DeviceViewMut<'_, u8>) -> Result<()>,
) -> Result<()> {
    let bytes = view.into_bytes();
    if is_aligned(bytes.as_view()) {
        return work(bytes);
    }
    let mut temporary = stream.alloc(bytes.len())?;
    work(temporary.as_view_mut())?;
    stream.copy_into(&temporary, bytes)
}
