//! The streams of one recording, and the order between them.
//!
//! The program's own streams are never captured. Each has a private stand-in, so other threads and
//! other libraries can go on using it, and only the recording thread's work can enter the graph.

use std::collections::BTreeMap;

use crate::driver::memory::Access;
use crate::driver::ownership::Capture;
use crate::driver::work::Capturing;
use crate::driver::{CUcontext, CUstreamCaptureMode, Event, Stream};
use crate::{Error, Result};

/// For each branch, how many of its uses of memory come before some point.
#[derive(Clone, Default)]
struct Clock(Vec<u32>);

/// One use of memory, as its branch and its number there.
#[derive(Clone, Copy)]
struct Step(usize, u32);

impl Clock {
    fn has(&self, Step(branch, number): Step) -> bool {
        self.0.get(branch).is_some_and(|count| *count >= number)
    }

    fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = (*ours).max(*theirs));
    }
}

/// The uses of one allocation that later ones may have to follow.
#[derive(Default)]
pub(super) struct Uses {
    write: Option<Step>,
    /// The last on each branch.
    reads: Vec<Step>,
}

impl Uses {
    fn before(&self, access: Access) -> impl Iterator<Item = Step> {
        let reads = self.reads.iter().filter(move |_| access == Access::Write);
        self.write.iter().chain(reads).copied()
    }
}

struct Branch {
    source: Stream,
    stand_in: Stream,
    clock: Clock,
}

pub(super) struct Branches {
    /// Without one, the stand-ins would really run their work, so none is given out.
    capturing: Option<Capturing>,
    /// The first is where a capture begins and ends.
    all: Vec<Branch>,
    /// The capture's beginning, by which a branch joins it.
    start: Event,
    /// The work of earlier captures, which comes before that.
    earlier: Clock,
    /// Recorded anew for each edge between two branches.
    link: Event,
    /// Where the program's events were recorded, by their addresses. Those of an earlier capture have
    /// no place in this one, all of which follows them.
    events: BTreeMap<usize, Option<Clock>>,
    /// In the body of a condition, the context that all of its nodes must have.
    pub(super) only_context: Option<CUcontext>,
}

impl Branches {
    /// Begins a capture of `origin`, which stands in for `source`.
    pub(super) fn new(source: &Stream, origin: &Stream) -> Result<Self> {
        let (start, link) = (Event::untimed(source.context())?, Event::untimed(source.context())?);
        let first =
            Branch { source: source.clone(), stand_in: origin.clone(), clock: Clock(vec![0]) };
        let (capturing, earlier, events, only_context) = Default::default();
        let mut this =
            Self { capturing, all: vec![first], start, earlier, link, events, only_context };
        this.begin().map(|()| this)
    }

    /// Begins a capture of all branches. Its work must be made to follow that of any earlier one.
    pub(super) fn begin(&mut self) -> Result<()> {
        // In this mode the thread can allocate and load code, and the recorder refuses the rest.
        let mode: CUstreamCaptureMode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        let capturing: Capturing = Capturing::begin(self.stand_in(0), mode)?;
        self.stand_in(0).record_unguarded(&self.start)?;
        let earlier: Clock = self.all[0].clock.clone();
        for branch in &mut self.all[1..] {
            branch.stand_in.wait_for_unguarded(&self.start)?;
            branch.clock.join(&earlier);
        }
        self.events.values_mut().for_each(|place| *place = None);
        (self.capturing, self.earlier) = (Some(capturing), earlier);
        Ok(())
    }

    /// Joins all branches, as the capture's end requires, and gives the capture to be ended.
    pub(super) fn end(&mut self) -> Result<Capturing> {
        let capturing: Capturing = self.capturing.take().ok_or_else(given_up)?;
        self.follow_all(0).map(|()| capturing)
    }

    /// The branch that `stream` is, or has.
    pub(super) fn find(&self, stream: &Stream) -> Option<usize> {
        self.capturing.as_ref()?;
        self.all.iter().position(|it| it.stand_in == *stream || it.source == *stream)
    }

    /// Like [`find`](Self::find), but forks for a stream that is new.
    pub(super) fn find_or_fork(&mut self, stream: &Stream) -> Result<usize> {
        stream.ensure_live()?;
        if stream.is_legacy() {
            return Err(Error::invalid_argument("a graph cannot hold work on the default stream"));
        }
        if stream.context() != self.start.context() {
            return Err(Error::invalid_argument("a graph cannot hold work in another context"));
        }
        if let Some(context) = self.only_context
            && stream.context_for_nodes()? != context
        {
            return Err(Error::invalid_argument(
                "the body of a condition must stay in one green context, or in none",
            ));
        }
        if let Some(branch) = self.find(stream) {
            return Ok(branch);
        }
        self.capturing.as_ref().ok_or_else(given_up)?;
        let stand_in = stream.stand_in_for_recording()?;
        stand_in.wait_for_unguarded(&self.start)?;
        let mut clock = Clock(vec![0; self.all.len() + 1]);
        clock.join(&self.earlier);
        self.all.push(Branch { source: stream.clone(), stand_in, clock });
        Ok(self.all.len() - 1)
    }

    pub(super) fn source(&self, branch: usize) -> &Stream {
        &self.all[branch].source
    }

    pub(super) fn stand_in(&self, branch: usize) -> &Stream {
        &self.all[branch].stand_in
    }

    /// Whether all `uses` come before whatever `branch` is given next.
    pub(super) fn has_passed(&self, branch: usize, uses: &Uses) -> bool {
        uses.before(Access::Write).all(|step| self.all[branch].clock.has(step))
    }

    /// Adds a use on `branch`, which follows those that conflict with it. If another branch is given a
    /// use before this one's work is queued, both must be added again after their work.
    pub(super) fn order(&mut self, branch: usize, uses: &mut Uses, access: Access) -> Result<()> {
        for step in uses.before(access) {
            if !self.all[branch].clock.has(step) {
                self.follow(branch, step.0)?;
            }
        }
        let count = &mut self.all[branch].clock.0[branch];
        *count += 1;
        uses.reads.retain(|read| access == Access::Read && read.0 != branch);
        match access {
            Access::Read => uses.reads.push(Step(branch, *count)),
            Access::Write => uses.write = Some(Step(branch, *count)),
        }
        Ok(())
    }

    fn follow(&mut self, branch: usize, other: usize) -> Result<()> {
        self.stand_in(other).record_unguarded(&self.link)?;
        self.stand_in(branch).wait_for_unguarded(&self.link)?;
        let theirs = self.all[other].clock.clone();
        self.all[branch].clock.join(&theirs);
        Ok(())
    }

    pub(super) fn record(&mut self, stream: &Stream, event: &Event) -> Result<()> {
        let branch = self.find_or_fork(stream)?;
        Capture::claim(&[event.key()])?;
        self.stand_in(branch).record_unguarded(event)?;
        self.events.insert(event.key().address, Some(self.all[branch].clock.clone()));
        Ok(())
    }

    pub(super) fn wait_for(&mut self, stream: &Stream, event: &Event) -> Result<()> {
        let branch = self.find_or_fork(stream)?;
        let place = self.events.get(&event.key().address).ok_or_else(|| {
            Error::invalid_argument("a graph cannot wait for an event that was recorded outside it")
        })?;
        if let Some(clock) = place {
            self.all[branch].stand_in.wait_for_unguarded(event)?;
            self.all[branch].clock.join(clock);
        }
        Ok(())
    }

    pub(super) fn follow_all(&mut self, branch: usize) -> Result<()> {
        (0..self.all.len())
            .filter(|it| *it != branch)
            .try_for_each(|other| self.follow(branch, other))
    }

    /// The green contexts that the branches run on.
    #[cfg(feature = "extras")]
    pub(super) fn green_contexts(&self) -> impl Iterator<Item = &crate::driver::GreenContext> {
        self.all.iter().filter_map(|it| it.source.green_context())
    }
}

fn given_up() -> Error {
    Error::invalid_argument("the recording has failed")
}
