//! Child graphs and conditional nodes. Each counts as one task.
//!
//! A child's graph has the same handle as its node, and a body's the same as its condition.

use std::ffi::c_uint;

use super::Out;
use crate::bytes::Span;
use crate::call::{Call, enter};
use crate::capture::{Node, find_node};
use crate::clock::Clock;
use crate::handles::{Handle, Id, Kind};
use crate::status::{Result, Status};
use crate::work::{Condition, Work};

/// The nodes of a graph that is not instantiated, or of a part of one.
pub(super) fn nodes_in(call: &mut Call, graph: Handle) -> &mut Vec<Node> {
    let is_owner = |node: &Node| match &node.task.work {
        Work::Nested { condition: Some(condition), .. } => condition.handle == graph,
        _ => node.handle == graph,
    };
    let mut wholes = call.graphs.iter_mut().filter(|(_, it)| it.source.is_none());
    let around = wholes.find_map(|(id, it)| find_node(&mut it.nodes, &is_owner).map(|_| *id));
    let whole = around.unwrap_or_else(|| call.find(Kind::Graph, graph).id);
    let (name, nodes) = (call.name, &mut call.graphs.get_mut(&whole).unwrap().nodes);
    if around.is_none() {
        return nodes;
    }
    match &mut find_node(nodes, &is_owner).unwrap().task.work {
        Work::Nested { nodes, .. } => nodes,
        _ => punish!(name, "dead handle: {graph:#x} is a node that has no graph"),
    }
}

/// In a capture, the new node enters once its stream is told to follow it. Any other graph must be a
/// chain, so `after` must be its last node.
fn add(call: &mut Call, graph: Handle, after: Option<Handle>, work: Work) -> Result<Handle> {
    let task = call.task(work);
    if let Some((_, capture)) = call.captures.iter_mut().find(|(id, _)| id.handle() == graph) {
        capture.prepared = Some(task);
        return Ok(Id::new().handle());
    }
    let nodes = nodes_in(call, graph);
    Status::INVALID_VALUE.unless(after == nodes.last().map(|last| last.handle))?;
    let (lane, mut work) =
        (nodes.first().map_or_else(Id::new, |it| it.point.stream), Clock::default());
    nodes.iter().for_each(|_| _ = work.tick(lane));
    nodes.push(Node::new(task, lane, &mut work));
    Ok(nodes[nodes.len() - 1].handle)
}

/// A capture's graph and a body have no context of their own.
fn require_context_of(call: &mut Call, graph: Handle) -> Result {
    call.handles.context_of(graph).map_or(Ok(()), |context| call.require_current(context))
}

/// # Safety
/// `nodes` must point to `count` handles.
unsafe fn first(nodes: *const Handle, count: usize) -> Option<Handle> {
    // SAFETY: the caller vouches for it.
    (count > 0).then(|| unsafe { nodes.read() })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamUpdateCaptureDependencies(
    stream: Handle,
    _: usize,
    count: usize,
    flags: c_uint,
) -> Status {
    enter("cuStreamUpdateCaptureDependencies", |call| {
        let stream = call.stream(stream)?;
        let capture = call.capture_of(stream).ok_or(Status::ILLEGAL_STATE)?;
        let capture = call.captures.get_mut(&capture).unwrap();
        let task = capture.prepared.take().filter(|_| (count, flags) == (1, 1));
        task.map(|task| capture.add(stream, task)).ok_or(Status::INVALID_VALUE)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphAddChildGraphNode(
    node: Out<Handle>,
    graph: Handle,
    after: *const Handle,
    count: usize,
    child: Handle,
) -> Status {
    enter("cuGraphAddChildGraphNode", |call| {
        require_context_of(call, graph)?;
        let mut nodes = call.graphs[&call.find(Kind::Graph, child).id].nodes.clone();
        call.check_captured(&nodes);
        for node in &mut nodes {
            (node.original, node.handle) = (Some(node.handle), Id::new().handle());
        }
        // SAFETY: the caller vouches for the array.
        let after = unsafe { first(after, count) };
        node.give(add(call, graph, after, Work::Nested { nodes, condition: None })?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphChildGraphNodeGetGraph(node: Handle, graph: Out<Handle>) -> Status {
    enter("cuGraphChildGraphNodeGetGraph", |_| graph.give(node))
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphNodeFindInClone(copy: Out<Handle>, node: Handle, graph: Handle) -> Status {
    enter("cuGraphNodeFindInClone", |call| {
        let found = nodes_in(call, graph).iter().find(|it| it.original == Some(node));
        copy.give(found.ok_or(Status::INVALID_VALUE)?.handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphConditionalHandleCreate(
    handle: Out<Handle>,
    graph: Handle,
    _: Handle,
    _: c_uint,
    _: c_uint,
) -> Status {
    enter("cuGraphConditionalHandleCreate", |call| {
        require_context_of(call, graph)?;
        let new = Id::new().handle();
        call.conditions.insert(new, (Span::staging(4), Box::new(new)));
        handle.give(new)
    })
}

/// The start of a `CUgraphNodeParams` of this kind.
#[repr(C)]
struct Conditional {
    _kind: [c_uint; 4],
    handle: Handle,
    is_a_loop: c_uint,
    _bodies: c_uint,
    body: *const Handle,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphAddNode(
    node: Out<Handle>,
    graph: Handle,
    after: *const Handle,
    count: usize,
    new: &mut Conditional,
) -> Status {
    enter("cuGraphAddNode", |call| {
        let (value, body) = call.conditions.get(&new.handle).ok_or(Status::INVALID_VALUE)?;
        new.body = &raw const **body;
        let condition =
            Condition { handle: new.handle, value: value.clone(), is_a_loop: new.is_a_loop == 1 };
        let work = Work::Nested { nodes: Vec::new(), condition: Some(condition) };
        // SAFETY: the caller vouches for the array.
        node.give(add(call, graph, unsafe { first(after, count) }, work)?)
    })
}
