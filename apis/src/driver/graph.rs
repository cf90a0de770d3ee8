//! Recording work once, and replaying it.

use std::mem;

use super::owned::{Owned, raw_handle};
use super::{
    CUgraph, CUgraphExec, CUstreamCaptureMode, CUstreamCaptureStatus, Context, Stream,
    cuGraphDestroy, cuGraphExecDestroy, cuGraphLaunch, cuStreamBeginCapture_v2, ffi,
};
use crate::{Error, Result};

/// Recorded work, which one call replays at less cost than queueing it again.
#[derive(Debug)]
pub struct Graph {
    owned: Owned<CUgraphExec>,
}

impl Graph {
    /// Records what `work` queues on `stream`, without running it.
    ///
    /// Meanwhile this thread must not allocate, free or wait, and no thread may use the default
    /// stream unless `stream` is non-blocking: the capture then fails. It is ended even if `work`
    /// fails or panics.
    ///
    /// Work that takes a buffer or a closure by value, such as [`Stream::upload`], is refused. The
    /// C API can record such a copy.
    pub fn capture(stream: &Stream, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Self> {
        stream.context().run(|| {
            // SAFETY: the stream is live.
            unsafe {
                cuStreamBeginCapture_v2(
                    stream.as_raw(),
                    CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                )
            }?;
            let abandon = Abandon(stream);
            work(stream)?;
            mem::forget(abandon);
            let recording = end_capture(stream)?;
            // SAFETY: the recording is live, and the new graph is ours.
            unsafe {
                Ok(Self::from_raw(
                    stream.context(),
                    ffi::cuGraphInstantiateWithFlags(recording.raw, 0)?,
                ))
            }
        })
    }

    /// Adopts an instantiated graph, which will be destroyed on drop.
    ///
    /// # Safety
    /// `raw` must be live, belong to `context`, and be used and destroyed by nothing else.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: CUgraphExec) -> Self {
        // SAFETY: the caller vouches for it.
        Self { owned: unsafe { Owned::new(context, raw, cuGraphExecDestroy) } }
    }

    raw_handle!(CUgraphExec);

    /// Queues the recorded work on `stream`.
    ///
    /// # Safety
    /// The graph holds addresses, and owns nothing. Every buffer and kernel that was used in
    /// the capture must still exist, and the conditions of [`Stream::launch`] must hold again.
    #[inline]
    pub unsafe fn launch(&mut self, stream: &Stream) -> Result<()> {
        // SAFETY: the handles are live, no other thread has the graph, and the caller vouches for the rest.
        stream.call(|stream| unsafe { cuGraphLaunch(self.as_raw(), stream) })
    }
}

impl Stream {
    /// Fails with `reason` if what is queued now would go into a graph.
    #[inline]
    pub(super) fn refuse_capture(&self, reason: &str) -> Result<()> {
        // SAFETY: the stream is live.
        match self.call(|stream| unsafe { ffi::cuStreamIsCapturing(stream) })? {
            CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE => Ok(()),
            _ => Err(Error::invalid_argument(reason)),
        }
    }
}

#[inline]
fn end_capture(stream: &Stream) -> Result<Owned<CUgraph>> {
    // SAFETY: the stream is live, and the recording is ours.
    unsafe {
        Ok(Owned::new(stream.context(), ffi::cuStreamEndCapture(stream.as_raw())?, cuGraphDestroy))
    }
}

/// Ends a capture whose work did not finish, so that the stream can be used again.
struct Abandon<'a>(&'a Stream);

impl Drop for Abandon<'_> {
    #[inline]
    fn drop(&mut self) {
        end_capture(self.0).ok();
    }
}
