//! The driver's side of a recorded graph, and putting a new recording in its place.

use std::ptr;

use super::RecordedGraph;
use super::holdings::{Holdings, Kept};
use super::pairing::Part;
use super::parameters::Launches;
use crate::driver::Graph;
use crate::driver::generated::*;
use crate::driver::work::Template;
use crate::{Error, Result};

/// A finished recording. The template is dropped before what it names.
pub(super) struct Recorded {
    pub(super) template: Template,
    pub(super) holdings: Holdings,
}

pub(super) struct Instance {
    graph: Graph,
    /// The driver knows the graph's launches by this one's nodes, also after an update.
    template: Template,
    /// The recording that it was last updated from.
    newer: Option<Template>,
    referents: Vec<Kept>,
}

impl Instance {
    #[inline]
    pub(super) fn of(graph: &Option<Self>) -> Result<&Self> {
        let failed = || Error::invalid_argument("the graph's last update failed: update it again");
        graph.as_ref().ok_or_else(failed)
    }

    /// Its latest recording.
    #[inline]
    pub(super) fn latest(&self) -> &Template {
        self.newer.as_ref().unwrap_or(&self.template)
    }

    /// Destroys the driver's objects, and gives what replays that are queued may still need.
    pub(super) fn into_referents(self) -> Vec<Kept> {
        drop((self.graph, self.template, self.newer));
        self.referents
    }

    #[inline]
    pub(super) fn as_raw(&self) -> CUgraphExec {
        self.graph.as_raw()
    }

    /// Changes it into `new` if the two can be paired, and points that one's launches at our nodes.
    fn update(&self, new: &Template, launches: &mut Launches) -> Result<bool> {
        // SAFETY: both templates are borrowed.
        let [from, to] = [&self.template, new].map(|it| unsafe { Part::new(it.as_raw()) });
        let Some(pairs) = to.pair_with(from)? else { return Ok(false) };
        let (mut culprit, mut verdict) = (ptr::null_mut(), CUgraphExecUpdateResult::default());
        // SAFETY: the handles and the outputs are live, and so is all that both graphs name.
        unsafe {
            cuGraphExecUpdate(self.as_raw(), new.as_raw(), &raw mut culprit, &raw mut verdict)
        }?;
        launches
            .nodes()
            .for_each(|node| *node = pairs.get(node).copied().unwrap_or(ptr::null_mut()));
        Ok(true)
    }
}

impl RecordedGraph {
    pub(super) fn install(&mut self, mut new: Recorded) -> Result<()> {
        let is_updatable: bool = self.holdings.is_updatable() && new.holdings.is_updatable();
        let (in_use, _, launches) = new.holdings.take_up()?;
        // The driver does not say that a failed update changes nothing, so the old graph cannot stay.
        let old = self.instance.take();
        let is_updated = old.as_ref().filter(|_| is_updatable).is_some_and(|old| {
            let update =
                || self.holdings.take_up().and_then(|_in_use| old.update(&new.template, launches));
            self.context.run(update).unwrap_or(false)
        });
        let made = (!is_updated).then(|| new.template.instantiate(&self.context));
        drop(in_use);
        let (graph, Recorded { template, holdings }) = match made.transpose() {
            Ok(graph) => (graph, new),
            Err(error) => {
                self.replace_holdings(Holdings::default(), old);
                return Err(error);
            }
        };
        let (instance, surplus) = match graph {
            Some(graph) => (
                Some(Instance { graph, template, newer: None, referents: holdings.referents() }),
                old,
            ),
            None => (old.map(|old| Instance { newer: Some(template), ..old }), None),
        };
        self.instance = instance;
        self.replace_holdings(holdings, surplus);
        Ok(())
    }
}
