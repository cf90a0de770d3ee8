//! The graph of a recording that has conditions.
//!
//! When a capture fails, the driver destroys the graph that it was filling. If that is the body of a
//! conditional node, the node is left pointing to it, and the driver crashes later. So nothing is captured
//! into this graph. Each *stretch* of work between the borders of bodies is a capture of its own, and a
//! copy of it becomes a child node here.

use std::ptr;

use super::nodes::graph_of_child;
use super::parameters::Launches;
use crate::Result;
use crate::driver::Context;
use crate::driver::generated::*;
use crate::driver::work::Template;

pub(super) struct Outline {
    root: Template,
    /// The root's chain, and then that of each body that is open.
    chains: Vec<Chain>,
    /// How many of the recording's launches are in it.
    launches: usize,
}

/// A part of the root, whose nodes run one after another.
struct Chain {
    graph: CUgraph,
    last: Option<CUgraphNode>,
}

impl Outline {
    pub(super) fn new(context: &Context) -> Result<Self> {
        let root: Template = Template::new(context)?;
        Ok(Self { chains: vec![Chain { graph: root.as_raw(), last: None }], root, launches: 0 })
    }

    fn chain(&mut self) -> &mut Chain {
        self.chains.last_mut().expect("the root's is never closed")
    }

    /// Has `add` make the next node of the innermost chain, given its graph and what the node follows.
    fn append(
        &mut self,
        add: impl FnOnce(*mut CUgraphNode, CUgraph, &[CUgraphNode]) -> Result<()>,
    ) -> Result<CUgraphNode> {
        let (Chain { graph, last }, mut node) = (self.chain(), ptr::null_mut());
        add(&raw mut node, *graph, last.as_slice())?;
        Ok(*last.insert(node))
    }

    /// Appends a copy of `stretch`, and points the launches that are new at their nodes in the copy.
    ///
    /// # Safety
    /// `stretch` and all that it names must be live, and it must have those launches.
    pub(super) unsafe fn add(&mut self, stretch: CUgraph, launches: &mut Launches) -> Result<()> {
        // SAFETY: the caller vouches for `stretch`, and the rest is part of the root.
        let child: CUgraphNode = self.append(|node, graph, after| unsafe {
            cuGraphAddChildGraphNode(node, graph, after.as_ptr(), after.len(), stretch)
        })?;
        // SAFETY: the node was just added.
        let copy: CUgraph = unsafe { graph_of_child(child) }?;
        // SAFETY: each node is one of `stretch`, of which `copy` is a clone.
        let find = |node: &mut CUgraphNode| unsafe { cuGraphNodeFindInClone(node, *node, copy) };
        launches.nodes().skip(self.launches).try_for_each(find)?;
        self.launches = launches.nodes().len();
        Ok(())
    }

    /// The value that the next conditional node will test, which kernels in `context` can set.
    ///
    /// # Safety
    /// `context` must be live.
    pub(super) unsafe fn new_handle(
        &mut self,
        context: CUcontext,
    ) -> Result<CUgraphConditionalHandle> {
        let (graph, mut handle) = (self.chain().graph, 0);
        // SAFETY: the graph is part of the root, and the caller vouches for the context.
        unsafe { cuGraphConditionalHandleCreate(&raw mut handle, graph, context, 0, 0) }?;
        Ok(handle)
    }

    /// Appends a conditional node, whose body takes what is added until it is [closed](Self::close).
    ///
    /// # Safety
    /// `handle` must be the latest [new one](Self::new_handle), and `ctx` its context.
    pub(super) unsafe fn open(
        &mut self,
        handle: CUgraphConditionalHandle,
        r#type: CUgraphConditionalNodeType,
        ctx: CUcontext,
    ) -> Result<()> {
        let mut new: CUgraphNodeParams = CUgraphNodeParams::default();
        new.r#type = CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
        new.u.conditional = CUDA_CONDITIONAL_NODE_PARAMS {
            handle,
            r#type,
            size: 1,
            phGraph_out: ptr::null_mut(),
            ctx,
        };
        // SAFETY: the caller vouches for the parameters, and the rest is part of the root.
        self.append(|node, graph, after| unsafe {
            cuGraphAddNode(node, graph, after.as_ptr(), after.len(), &raw mut new)
        })?;
        // SAFETY: the driver has pointed this at the node's one body.
        let graph: CUgraph = unsafe { new.u.conditional.phGraph_out.read() };
        self.chains.push(Chain { graph, last: None });
        Ok(())
    }

    pub(super) fn close(&mut self) {
        self.chains.pop();
    }

    pub(super) fn into_template(self) -> Template {
        self.root
    }
}
