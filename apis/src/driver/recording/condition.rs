//! Work that depends on a value on the device.

use std::mem;

use super::outline::Outline;
use super::recorder::{self, Recorder};
use super::temporaries::Memory;
use crate::driver::generated::*;
use crate::driver::memory::{InUse, Share};
use crate::driver::work::{Capturing, Template};
use crate::driver::{Context, DeviceView, DeviceViewMut, LaunchConfig, Module, Stream};
use crate::{DeviceCode, Error, Result, cuda_api};

#[cuda_api(kernels = Kernels)]
unsafe extern "C" {
    /// Tells the conditional node of `handle` whether to run its body.
    safe fn decide(handle: u64, #[slice(len = 1)] condition: *const u32);
}

/// What a recording has from its first condition on.
pub(super) struct Conditions {
    outline: Outline,
    kernels: Kernels,
}

impl Stream {
    /// Runs `body` if `condition`, which is one element, is not zero after the work so far.
    ///
    /// In a [recording](super::RecordedGraph), the body is recorded and the GPU decides at each replay. That
    /// needs CUDA 12.3. Outside one, this waits for the stream and the host decides.
    pub fn run_if<'a, E: From<Error>>(
        &self,
        condition: impl Into<DeviceView<'a, u32>>,
        body: impl FnOnce(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let condition = condition.into();
        if !recorder::is_active() {
            return if self.holds(condition)? { body(self) } else { Ok(()) };
        }
        let node = Body::begin(self, condition, CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_IF)?;
        body(&node.stream)?;
        Ok(node.end()?)
    }

    /// Like [`run_if`](Self::run_if), but runs `body` again for as long as `condition` is not zero. The
    /// body is given it to write.
    ///
    /// ```no_run
    /// # use cuda_api::driver::*;
    /// # fn run(stream: &Stream, step: impl Fn(&Stream, DeviceViewMut<u32>) -> cuda_api::Result<()>) -> cuda_api::Result<()> {
    /// let (mut graph, ()) = RecordedGraph::record(stream, |stream| {
    ///     let mut goes_on = stream.alloc(1)?;
    ///     stream.fill(&mut goes_on, 1)?;
    ///     stream.run_while(&mut goes_on, |stream, goes_on| step(stream, goes_on))
    /// })?;
    /// graph.replay(stream)?.wait()
    /// # }
    /// ```
    pub fn run_while<'a, E: From<Error>>(
        &self,
        condition: impl Into<DeviceViewMut<'a, u32>>,
        mut body: impl FnMut(&Self, DeviceViewMut<'_, u32>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut condition = condition.into();
        if !recorder::is_active() {
            while self.holds(condition.as_view())? {
                body(self, condition.as_view_mut())?;
            }
            return Ok(());
        }
        let kind = CUgraphConditionalNodeType::CU_GRAPH_COND_TYPE_WHILE;
        let node = Body::begin(self, condition.as_view(), kind)?;
        body(&node.stream, condition.as_view_mut())?;
        recorder::step(|recorder| recorder.branches.follow_all(node.branch))?;
        node.kernels.decide(&node.stream, ONE, node.handle, &condition)?;
        Ok(node.end()?)
    }

    fn holds(&self, condition: DeviceView<'_, u32>) -> Result<bool> {
        let mut value = [0];
        self.copy_into(one(condition)?, &mut value).map(|()| value != [0])
    }
}

const ONE: LaunchConfig = LaunchConfig::new([1; 3], [1; 3]);

fn one(condition: DeviceView<'_, u32>) -> Result<DeviceView<'_, u32>> {
    match condition.len() {
        1 => Ok(condition),
        len => Err(Error::invalid_argument(format_args!("a condition is one element, not {len}"))),
    }
}

/// A conditional node whose body is being recorded.
struct Body {
    branch: usize,
    stream: Stream,
    kernels: Kernels,
    handle: CUgraphConditionalHandle,
    /// It is missing once the body has ended.
    outside: Option<Outside>,
}

/// The recording around a body.
struct Outside {
    /// A body may run again, so it must not reuse a temporary from outside.
    memory: Memory,
    only_context: Option<CUcontext>,
}

impl Body {
    fn begin(
        stream: &Stream,
        condition: DeviceView<'_, u32>,
        kind: CUgraphConditionalNodeType,
    ) -> Result<Self> {
        let (condition, context) = (one(condition)?, stream.context_for_nodes()?);
        let _current = stream.context().make_current_for_now()?;
        let (kernels, branch, handle) = recorder::step(|recorder| {
            let branch: usize = recorder.branches.find_or_fork(stream)?;
            let Conditions { outline, kernels } = match &mut recorder.conditions {
                Some(conditions) => conditions,
                none => none.insert(Conditions::new(stream.context())?),
            };
            // SAFETY: the stream keeps its context.
            Ok((kernels.clone(), branch, unsafe { outline.new_handle(context) }?))
        })?;
        kernels.decide(stream, ONE, handle, condition).inspect_err(recorder::fail)?;
        recorder::step(|recorder| {
            // SAFETY: the handle was just made, for that context.
            recorder.cross_border(|outline| unsafe { outline.open(handle, kind, context) })?;
            recorder.holdings.has_conditions = true;
            let outside = Some(Outside {
                memory: mem::take(&mut recorder.memory),
                only_context: recorder.branches.only_context.replace(context),
            });
            let stream: Stream = recorder.branches.stand_in(branch).clone();
            Ok(Self { branch, stream, kernels, handle, outside })
        })
    }

    fn end(mut self) -> Result<()> {
        self.leave()
    }

    fn leave(&mut self) -> Result<()> {
        let Some(Outside { memory, only_context }) = self.outside.take() else { return Ok(()) };
        recorder::step(|recorder| {
            let inside: Memory = mem::replace(&mut recorder.memory, memory);
            recorder.memory.take_over(inside);
            recorder.branches.only_context = only_context;
            recorder.cross_border(|outline| {
                outline.close();
                Ok(())
            })
        })
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if self.outside.is_some() && self.leave().is_ok() {
            recorder::fail(&Error::invalid_argument("the body of a condition did not finish"));
        }
    }
}

impl Conditions {
    fn new(context: &Context) -> Result<Self> {
        let code: DeviceCode = DeviceCode::from_ptx(include_str!("decide.ptx"))?;
        // SAFETY: that code has the declared kernel.
        let kernels: Kernels = unsafe { Kernels::from_module(&Module::load(context, &code)?) }?;
        Ok(Self { outline: Outline::new(context)?, kernels })
    }
}

impl Recorder {
    /// Ends the running capture, whose work goes into the outline.
    fn end_stretch(&mut self) -> Result<&mut Outline> {
        let capturing: Capturing = self.branches.end()?;
        // After a failure, some launches may have nodes in a graph that is gone.
        self.ensure_intact()?;
        let _in_use = InUse::begin(self.memory.shares().map(Share::state))?;
        let outline: &mut Outline = &mut self.conditions.as_mut().expect("it has some").outline;
        // SAFETY: the recording holds all that the capture names, and has noted its launches last.
        let add = |stretch: CUgraph| unsafe { outline.add(stretch, &mut self.holdings.launches) };
        capturing.lend(add).map(|()| outline)
    }

    /// Has `change` open or close a body between two stretches. The second begins even after a failure,
    /// so that the rest of the closure's work does not really run.
    fn cross_border(&mut self, change: impl FnOnce(&mut Outline) -> Result<()>) -> Result<()> {
        let _current = self.branches.source(0).context().make_current_for_now()?;
        let changed: Result<()> = self.end_stretch().and_then(change);
        changed.and(self.branches.begin())
    }

    /// The whole of a recording that has conditions.
    pub(super) fn end_conditions(&mut self) -> Result<Template> {
        self.end_stretch()?;
        Ok(self.conditions.take().expect("it has some").outline.into_template())
    }
}
