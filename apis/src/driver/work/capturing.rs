//! The driver's capture of a stream, and what it leaves.

use super::{Graph, Stream};
use crate::driver::Context;
use crate::driver::generated::*;
use crate::{Result, cuda_api};

/// A capture that is running. Dropping it ends that, so that the stream can be used again.
pub(in crate::driver) struct Capturing(Option<Stream>);

/// What a capture has recorded. It is made and dropped with its context current, and having no parent
/// lets it go at once, before the memory that it names.
#[cuda_api(handle = CUgraph, unsafe(destroy = cuGraphDestroy))]
struct Captured;

/// The same, to be kept. It is `Sync` because only `&mut` of its owner reaches the driver.
#[cuda_api(handle = CUgraph, parent = Context, unsafe(destroy = cuGraphDestroy, never_waits, Send, Sync))]
pub(in crate::driver) struct Template;

#[cuda_api]
impl Captured {
    /// It takes the bare handle, since a capture must end even if its stream was retired meanwhile.
    #[unsafe(call(cuStreamEndCapture(stream, out)))]
    unsafe fn end(stream: CUstream) -> Result<Self>;

    #[unsafe(call(cuGraphInstantiateWithFlags(out, self, 0)))]
    fn instantiate(&self, #[parent] context: &Context) -> Result<Graph>;
}

#[cuda_api]
impl Template {
    #[cfg(feature = "extras")]
    #[unsafe(call(cuGraphCreate(out, 0)))]
    pub(in crate::driver) fn new(#[parent] context: &Context) -> Result<Self>;

    #[unsafe(call(cuGraphInstantiateWithFlags(out, self, 0)))]
    pub(in crate::driver) fn instantiate(&self, #[parent] context: &Context) -> Result<Graph>;

    #[unsafe(call(cuGraphDebugDotPrint(self, path, CUgraphDebugDot_flags::CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE.0)))]
    pub(in crate::driver) fn write_dot(&self, path: &std::path::Path) -> Result<()>;
}

impl Capturing {
    /// This thread must have claimed `stream`, whose context must be current.
    pub(in crate::driver) fn begin(stream: &Stream, mode: CUstreamCaptureMode) -> Result<Self> {
        // A claim on the default stream, which the driver will refuse, excludes no other capture.
        let _announced = stream.enter()?;
        // SAFETY: the stream is live.
        unsafe { cuStreamBeginCapture_v2(stream.raw(), mode) }?;
        Ok(Self(Some(stream.clone())))
    }

    /// Ends it, and has `keep` make something of the result.
    fn end<T>(&mut self, keep: impl FnOnce(Captured, &Context) -> Result<T>) -> Result<T> {
        let stream = self.0.take().expect("it ends once");
        // That handle means "of the current context", which the captured code may have changed.
        let is_relative = stream.raw() == CU_STREAM_PER_THREAD;
        let _current = is_relative.then(|| stream.context().make_current_for_now());
        // SAFETY: whoever retires the stream waits for our claim, or keeps the handle live.
        keep(unsafe { Captured::end(stream.raw()) }?, stream.context())
    }

    pub(super) fn into_graph(mut self) -> Result<Graph> {
        self.end(|captured, context| captured.instantiate(context))
    }

    /// Ends it, and lends the result to `copy`.
    #[cfg(feature = "extras")]
    pub(in crate::driver) fn lend(
        mut self,
        copy: impl FnOnce(CUgraph) -> Result<()>,
    ) -> Result<()> {
        self.end(|captured, _| copy(captured.as_raw()))
    }

    pub(in crate::driver) fn into_template(mut self) -> Result<Template> {
        self.end(|captured, context| {
            // SAFETY: the handle was just given up.
            Ok(unsafe { Template::from_raw(context, captured.into_raw()) })
        })
    }
}

impl Drop for Capturing {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.end(|_, _| Ok(())).ok();
        }
    }
}
