//! Finding and adding a graph's nodes.

use std::{io, ptr, slice};

use crate::Result;
use crate::driver::Stream;
use crate::driver::generated::*;

/// Where the next work on a capturing stream would go.
pub(super) struct Frontier {
    pub(super) graph: CUgraph,
    /// The nodes that it would follow.
    pub(super) nodes: Vec<CUgraphNode>,
}

impl Frontier {
    /// `stream` must be a stand-in of this thread's recording.
    fn of(stream: &Stream) -> Result<Self> {
        let (mut status, mut graph, mut nodes, mut count) =
            (Default::default(), ptr::null_mut(), ptr::null(), 0);
        // SAFETY: the outputs are valid, and the array lasts until the next call on the stream.
        stream.context().run(|| unsafe {
            cuStreamGetCaptureInfo_v2(
                stream.raw(),
                &raw mut status,
                ptr::null_mut(),
                &raw mut graph,
                &raw mut nodes,
                &raw mut count,
            )?;
            if status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE {
                return Err(io::Error::other("the driver has given up the recording").into());
            }
            let nodes = if count == 0 { &[] } else { slice::from_raw_parts(nodes, count) };
            Ok(Self { graph, nodes: nodes.to_vec() })
        })
    }
}

/// The node of the launch that `stream` has just taken.
pub(super) fn last(stream: &Stream) -> Result<CUgraphNode> {
    match Frontier::of(stream)?.nodes[..] {
        [node] => Ok(node),
        _ => Err(io::Error::other("the driver did not record the launch as one node").into()),
    }
}

/// Has `add` put a node at the frontier of `stream`, whose later work then follows that.
#[inline]
pub(super) fn append(
    stream: &Stream,
    add: impl FnOnce(*mut CUgraphNode, &Frontier) -> Result<()>,
) -> Result<()> {
    let (frontier, mut node) = (Frontier::of(stream)?, ptr::null_mut());
    let set = CUstreamUpdateCaptureDependencies_flags::CU_STREAM_SET_CAPTURE_DEPENDENCIES;
    stream.context().run(|| {
        add(&raw mut node, &frontier)?;
        // SAFETY: the node is in the graph that the stream is captured into.
        unsafe { cuStreamUpdateCaptureDependencies(stream.raw(), &raw mut node, 1, set.0) }
    })
}

/// The graph that a child node owns.
///
/// # Safety
/// `node` must be live.
pub(super) unsafe fn graph_of_child(node: CUgraphNode) -> Result<CUgraph> {
    let mut graph: CUgraph = ptr::null_mut();
    // SAFETY: the caller vouches for the node, and the output is valid.
    unsafe { cuGraphChildGraphNodeGetGraph(node, &raw mut graph) }.map(|()| graph)
}
