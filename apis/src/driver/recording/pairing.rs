//! Whether the driver can change one graph into another in place.

use std::collections::BTreeMap;
use std::ptr;

use super::nodes::graph_of_child;
use crate::driver::generated::*;
use crate::{Result, cuda_api};

/// A graph that belongs to another value. Its context must be current.
#[derive(Clone, Copy)]
pub(super) struct Part(CUgraph);

/// A node of a [`Part`].
#[derive(Clone, Copy)]
struct Node(CUgraphNode);

#[cuda_api]
impl Part {
    /// In the order in which they were added.
    #[unsafe(call(cuGraphGetNodes(graph, out[..], out.count())))]
    unsafe fn nodes_of(graph: CUgraph) -> Result<Vec<CUgraphNode>>;
}

impl Part {
    /// # Safety
    /// `graph` must outlast the result.
    pub(super) unsafe fn new(graph: CUgraph) -> Self {
        Self(graph)
    }

    /// The node of `old` that an update pairs with each of ours, if both were built in the same order
    /// and the update would carry over every change.
    pub(super) fn pair_with(self, old: Self) -> Result<Option<BTreeMap<CUgraphNode, CUgraphNode>>> {
        // SAFETY: both graphs are live.
        let (new_nodes, old_nodes) = unsafe { (Self::nodes_of(self.0)?, Self::nodes_of(old.0)?) };
        let is_as_large: bool = new_nodes.len() == old_nodes.len();
        let pairs = BTreeMap::from_iter(new_nodes.into_iter().zip(old_nodes));
        let paired = self.edges()?.into_iter().map(|edge| edge.map(|it| pairs.get(&it).copied()));
        if !is_as_large || paired.ne(old.edges()?.into_iter().map(|edge| edge.map(Some))) {
            return Ok(None);
        }
        for (new, old) in &pairs {
            if !Node(*new).can_replace(Node(*old))? {
                return Ok(None);
            }
        }
        Ok(Some(pairs))
    }

    /// It fails if any edge is that of a programmatic launch.
    fn edges(self) -> Result<Vec<[CUgraphNode; 2]>> {
        let mut count: usize = 0;
        // SAFETY: the graph is live, and null asks only for the count.
        unsafe { cuGraphGetEdges(self.0, ptr::null_mut(), ptr::null_mut(), &raw mut count) }?;
        let (mut from, mut to) = (vec![ptr::null_mut(); count], vec![ptr::null_mut(); count]);
        if count > 0 {
            // SAFETY: both arrays have room for so many.
            unsafe { cuGraphGetEdges(self.0, from.as_mut_ptr(), to.as_mut_ptr(), &raw mut count) }?;
        }
        Ok(from.into_iter().zip(to).map(Into::into).collect())
    }
}

impl Node {
    /// An update reports success but keeps a kernel's old clusters, and so can leave blocks out.
    fn can_replace(self, old: Self) -> Result<bool> {
        Ok(match self.kind()? {
            kind if kind != old.kind()? => false,
            CUgraphNodeType::CU_GRAPH_NODE_TYPE_KERNEL => self.cluster()? == old.cluster()?,
            CUgraphNodeType::CU_GRAPH_NODE_TYPE_GRAPH => {
                self.child()?.pair_with(old.child()?)?.is_some()
            }
            _ => true,
        })
    }

    fn kind(self) -> Result<CUgraphNodeType> {
        let mut kind: CUgraphNodeType = CUgraphNodeType::default();
        // SAFETY: the node and the output are live.
        unsafe { cuGraphNodeGetType(self.0, &raw mut kind) }.map(|()| kind)
    }

    fn cluster(self) -> Result<[u32; 3]> {
        let key: CUlaunchAttributeID = CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        let mut value: CUlaunchAttributeValue = CUlaunchAttributeValue::default();
        // SAFETY: the node and the output are live, and the field is that key's.
        let CUlaunchAttributeValue_clusterDim { x, y, z } = unsafe {
            cuGraphKernelNodeGetAttribute(self.0, key, &raw mut value)?;
            value.clusterDim
        };
        Ok([x, y, z])
    }

    fn child(self) -> Result<Part> {
        // SAFETY: the node is live, and its graph owns the child.
        unsafe { graph_of_child(self.0) }.map(Part)
    }
}
