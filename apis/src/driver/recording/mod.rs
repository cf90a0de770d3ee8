//! Graphs that own what they use, and so are safe to replay.
//!
//! While a thread records, its [`recorder`] turns each stream that it uses into a [branch](branches)
//! of a capture, and notes what the work needs in the graph's [`Holdings`]. Only conditions make it
//! take several captures.

mod branches;
mod child;
#[cfg(feature = "extras")]
mod condition;
mod holdings;
mod instance;
mod last;
mod nodes;
#[cfg(feature = "extras")]
mod outline;
mod pairing;
mod parameters;
pub(crate) mod recorder;
mod replay;
mod revocation;
mod session;
mod temporaries;

use std::fmt;
use std::fs::File;
use std::path::Path;

use self::holdings::Holdings;
pub(crate) use self::holdings::Kept;
use self::instance::Instance;
use self::last::LastReplay;
pub(super) use self::parameters::Argument;
pub use self::parameters::{Parameter, Scalar};
use self::recorder::Trust;
pub use self::replay::Replay;
#[cfg(feature = "nccl")]
pub(crate) use self::revocation::Revocation;
use super::{CUgraphExec, Context, Stream};
use crate::Error;

/// Recorded work, which one call [replays](Self::replay) at less cost than queueing it again.
///
/// It keeps alive every buffer and kernel that it uses, and owns its temporaries and pinned buffers.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream) -> cuda_api::Result<()> {
/// let mut input = stream.alloc_zeroed::<u8>(4)?;
/// let (mut graph, copy) = RecordedGraph::record(stream, |stream| stream.alloc_from(&input))?;
/// stream.fill(&mut input, 7)?;
/// graph.replay(stream)?;
/// assert_eq!(copy.to_vec()?, [7; 4]);
/// # Ok(())
/// # }
/// ```
pub struct RecordedGraph {
    /// Dropped before what it names. It is missing if an update has failed halfway.
    instance: Option<Instance>,
    holdings: Holdings,
    last: LastReplay,
    context: Context,
}

impl RecordedGraph {
    /// Records all that `work` queues on this thread, without running it, and gives the graph and `work`'s value.
    ///
    /// `work` gets a private stream, which stands for `stream`. What it queues on any other stream is
    /// recorded too, as a branch. No stream is held up meanwhile. A buffer that `work` allocates is new
    /// in each replay, so allocate those that you fill between replays beforehand.
    ///
    /// # Errors
    /// `work`'s own error, or an [`InvalidArgument`](crate::ErrorKind::InvalidArgument) that names what
    /// cannot be recorded, such as a wait, a copy to a slice, an `unsafe` launch or an `as_raw`.
    pub fn record<T, E: From<Error>>(
        stream: &Stream,
        work: impl FnOnce(&Stream) -> Result<T, E>,
    ) -> Result<(Self, T), E> {
        Self::new(stream, Trust::Checked, work)
    }

    /// Like [`record`](Self::record), but also takes `unsafe` launches and what is queued through the C API.
    ///
    /// # Safety
    /// What each of those calls requires must hold again at every replay. The graph keeps only the
    /// buffers that were passed as such or asked for [`raw_on`](super::DeviceBuffer::raw_on), the
    /// kernels that it saw launched, and what was given to [`Stream::keep_for_replay`].
    pub unsafe fn record_unchecked<T, E: From<Error>>(
        stream: &Stream,
        work: impl FnOnce(&Stream) -> Result<T, E>,
    ) -> Result<(Self, T), E> {
        Self::new(stream, Trust::Unchecked, work)
    }

    fn new<T, E: From<Error>>(
        stream: &Stream,
        trust: Trust,
        work: impl FnOnce(&Stream) -> Result<T, E>,
    ) -> Result<(Self, T), E> {
        let (context, last) = (stream.context().clone(), LastReplay::None);
        let mut graph = Self { instance: None, holdings: Holdings::default(), last, context };
        graph.replace(stream, trust, work).map(|value| (graph, value))
    }

    /// Records anew, in place of the graph's work. Replays that are queued stay as they are.
    ///
    /// If the new work has the same shape and clusters, and neither has a condition, a programmatic
    /// launch or a green context, the driver's graph is changed in place, which is quicker than making
    /// one. That graph keeps the kernels, handles and values of the recording that it was made from.
    /// If the recording fails, the graph stays as it was.
    pub fn update<T, E: From<Error>>(
        &mut self,
        stream: &Stream,
        work: impl FnOnce(&Stream) -> Result<T, E>,
    ) -> Result<T, E> {
        self.replace(stream, Trust::Checked, work)
    }

    /// Like [`update`](Self::update), with what [`record_unchecked`](Self::record_unchecked) takes.
    ///
    /// # Safety
    /// As for that function.
    pub unsafe fn update_unchecked<T, E: From<Error>>(
        &mut self,
        stream: &Stream,
        work: impl FnOnce(&Stream) -> Result<T, E>,
    ) -> Result<T, E> {
        self.replace(stream, Trust::Unchecked, work)
    }

    fn replace<T, E: From<Error>>(
        &mut self,
        stream: &Stream,
        trust: Trust,
        work: impl FnOnce(&Stream) -> Result<T, E>,
    ) -> Result<T, E> {
        self.ensure_within(stream)?;
        let session = session::Session::begin(stream, trust)?;
        let value = work(session.stream())?;
        self.install(session.end()?)?;
        Ok(value)
    }

    #[inline]
    fn ensure_within(&self, stream: &Stream) -> Result<(), Error> {
        if *stream.context() != self.context {
            return Err(Error::invalid_argument(
                "the graph and the stream are in different contexts",
            ));
        }
        Ok(())
    }

    /// Writes its nodes and edges to a file, which Graphviz's `dot` can draw.
    #[inline]
    pub fn write_dot(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        // Its error would not say what is wrong with the file.
        File::create(path)
            .map_err(|it| Error::from(it).with_log(&format!("for {}", path.display())))?;
        let template = Instance::of(&self.instance)?.latest();
        self.holdings.take_up().and_then(|_in_use| template.write_dot(path))
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The handle, for the C API. An update may replace it, and one that failed may leave it null.
    #[inline]
    pub fn as_raw(&self) -> CUgraphExec {
        self.instance.as_ref().map_or(std::ptr::null_mut(), Instance::as_raw)
    }
}

impl Drop for RecordedGraph {
    #[inline]
    fn drop(&mut self) {
        let instance = self.instance.take();
        self.replace_holdings(Holdings::default(), instance);
    }
}

impl fmt::Debug for RecordedGraph {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RecordedGraph").field(&self.as_raw()).finish()
    }
}
