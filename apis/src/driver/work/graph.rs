//! Recording work once, and replaying it.

use std::mem;

use super::Stream;
use crate::driver::Context;
use crate::driver::generated::*;
use crate::driver::ownership::Capture;
use crate::handle::Handle;
use crate::{Result, cuda_api};

/// Recorded work, which one call replays at less cost than queueing it again.
// It is `Sync` because only `&mut self` reaches the driver.
#[cuda_api(
    handle = CUgraphExec,
    parent = Context,
    without(Argument),
    unsafe(destroy = cuGraphExecDestroy, never_waits, Send, Sync)
)]
pub struct Graph;

/// What a capture has recorded. It is made and dropped with its context current, and having no parent
/// lets it go at once, before the memory that it names.
#[cuda_api(handle = CUgraph, unsafe(destroy = cuGraphDestroy))]
struct Recording;

#[cuda_api]
impl Recording {
    /// Ends this thread's capture.
    #[unsafe(call(cuStreamEndCapture(of.raw(), out)))]
    fn end(of: &Stream) -> Result<Self>;

    #[unsafe(call(cuGraphInstantiateWithFlags(out, self, 0)))]
    fn instantiate(&self, #[parent] context: &Context) -> Result<Graph>;
}

impl Graph {
    /// Records what `work` queues on `stream`, without running it.
    ///
    /// Meanwhile this thread must not allocate or wait, nor use the default stream unless `stream`
    /// is non-blocking: the capture then fails. It is ended even if `work` fails or panics. What is
    /// dropped meanwhile is released after it has ended, and this call may then wait for the device.
    ///
    /// Other threads' calls that would disturb the capture wait until it has ended, and it waits
    /// for those that are in progress. [`set_capture_timeout`](crate::driver::set_capture_timeout)
    /// limits both waits.
    ///
    /// Work that takes a buffer or a closure by value, such as [`Stream::upload`], is refused. The
    /// C API can record such a copy.
    pub fn capture(stream: &Stream, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Self> {
        let _capture = Capture::begin()?;
        stream.claim()?;
        stream.context().run(|| {
            // A claim on the default stream, which the driver will refuse, excludes no other capture.
            let announced = stream.enter()?;
            // SAFETY: the stream is live.
            unsafe {
                cuStreamBeginCapture_v2(
                    stream.raw(),
                    CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                )
            }?;
            drop(announced);
            let abandon = Abandon(stream);
            work(stream)?;
            mem::forget(abandon);
            Recording::end(stream)?.instantiate(stream.context())
        })
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.parent()
    }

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

/// Ends a capture whose work did not finish, so that the stream can be used again.
struct Abandon<'a>(&'a Stream);

impl Drop for Abandon<'_> {
    #[inline]
    fn drop(&mut self) {
        Recording::end(self.0).ok();
    }
}
