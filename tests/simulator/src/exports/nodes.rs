//! Looking into graphs, and changing those that are instantiated.

use std::ffi::c_uint;
use std::mem::discriminant;

use super::Out;
use super::launches::{self, Shape};
use super::nesting::nodes_in;
use crate::call::{Call, enter};
use crate::capture::{Node, find_node, frontier};
use crate::handles::{Handle, Id, Kind};
use crate::status::{Result, Status};
use crate::work::{Task, Work};

#[unsafe(no_mangle)]
extern "C" fn cuStreamGetCaptureInfo_v2(
    stream: Handle,
    status: Out<c_uint>,
    _id: usize,
    graph: Out<Handle>,
    nodes: Out<*const Handle>,
    count: Out<usize>,
) -> Status {
    enter("cuStreamGetCaptureInfo_v2", |call| {
        let stream = call.stream(stream)?;
        let Some(capture) = call.capture_of(stream) else { return status.give(0) };
        graph.give(capture.handle())?;
        let capture = call.captures.get_mut(&capture).unwrap();
        let last = frontier(&capture.nodes, &capture.members[&stream]);
        capture.reported = last.into_iter().map(|index| capture.nodes[index].handle).collect();
        nodes.give(capture.reported.as_ptr())?;
        count.give(capture.reported.len())?;
        status.give(if capture.is_valid { 1 } else { 2 })
    })
}

/// Each edge, as the positions of its nodes.
fn edges(nodes: &[Node]) -> Vec<[usize; 2]> {
    let into =
        |to: usize| frontier(nodes, &nodes[to].before).into_iter().map(move |from| [from, to]);
    (0..nodes.len()).flat_map(into).collect()
}

/// # Safety
/// `to` must be null, or have room for `room` handles.
unsafe fn list(to: *mut Handle, room: usize, handles: impl Iterator<Item = Handle>) {
    for (index, handle) in handles.take(if to.is_null() { 0 } else { room }).enumerate() {
        // SAFETY: the caller vouches for it.
        unsafe { to.add(index).write(handle) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphGetNodes(graph: Handle, to: *mut Handle, count: &mut usize) -> Status {
    enter("cuGraphGetNodes", |call| {
        let nodes = nodes_in(call, graph);
        // SAFETY: the caller vouches for the array.
        unsafe { list(to, *count, nodes.iter().map(|node| node.handle)) };
        *count = nodes.len();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphGetEdges(
    graph: Handle,
    from: *mut Handle,
    to: *mut Handle,
    count: &mut usize,
) -> Status {
    enter("cuGraphGetEdges", |call| {
        let nodes = nodes_in(call, graph);
        let edges = edges(nodes);
        for (end, array) in [from, to].into_iter().enumerate() {
            // SAFETY: the caller vouches for the arrays.
            unsafe { list(array, *count, edges.iter().map(|edge| nodes[edge[end]].handle)) };
        }
        *count = edges.len();
        Ok(())
    })
}

/// It tells only kernels and child graphs from the rest, which count as copies.
#[unsafe(no_mangle)]
extern "C" fn cuGraphNodeGetType(node: Handle, kind: Out<c_uint>) -> Status {
    enter("cuGraphNodeGetType", |call| {
        let (name, graphs) = (call.name, call.graphs.values_mut().filter(|it| it.source.is_none()));
        let mut found = graphs.filter_map(|it| find_node(&mut it.nodes, &|it| it.handle == node));
        kind.give(match found.next().map(|it| &it.task) {
            None => punish!(name, "dead handle: {node:#x} is no node"),
            Some(Task { module: Some(_), .. }) => 0,
            Some(Task { work: Work::Nested { .. }, .. }) => 4,
            Some(_) => 1,
        })
    })
}

/// No kernel here has any attribute.
#[unsafe(no_mangle)]
extern "C" fn cuGraphKernelNodeGetAttribute(_: Handle, _: c_uint, value: Out<[u64; 8]>) -> Status {
    enter("cuGraphKernelNodeGetAttribute", |_| value.give([0; 8]))
}

/// The nodes keep the handles of the graph that was instantiated.
#[unsafe(no_mangle)]
extern "C" fn cuGraphExecUpdate(exec: Handle, graph: Handle, _node: usize, _why: usize) -> Status {
    enter("cuGraphExecUpdate", |call| {
        let (new, id) = (nodes_in(call, graph).to_vec(), call.find(Kind::GraphExec, exec).id);
        call.check_captured(&new);
        call.check_captured(&call.graphs[&id].nodes);
        let old = &mut call.graphs.get_mut(&id).unwrap().nodes;
        let kind = |node: &Node| (node.task.module.is_some(), discriminant(&node.task.work));
        let is_alike = new.iter().map(kind).eq(old.iter().map(kind)) && edges(&new) == edges(old);
        Status::GRAPH_EXEC_UPDATE_FAILURE.unless(is_alike)?;
        old.iter_mut().zip(new).for_each(|(old, new)| old.task = new.task);
        Ok(())
    })
}

/// The start of a `CUDA_KERNEL_NODE_PARAMS`.
#[repr(C)]
struct KernelNode {
    function: Handle,
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_memory: c_uint,
    arguments: *const *const u8,
}

impl KernelNode {
    /// # Safety
    /// The arguments must be the kernel's.
    unsafe fn task(&self, call: &mut Call) -> Result<Task> {
        let &Self { function, grid, block, shared_memory, arguments } = self;
        // SAFETY: the caller vouches for it.
        unsafe {
            launches::task(
                call,
                function,
                &Shape { grid, block, shared_memory, stream: 0 },
                arguments,
            )
        }
    }
}

/// Puts `task` in place of the kernel `node`, which must be in one of `graphs`.
fn replace(call: &mut Call, graphs: &[Id], node: Handle, task: Task) -> Result {
    let (name, graphs) = (call.name, call.graphs.iter_mut().filter(|(id, _)| graphs.contains(id)));
    let mut found =
        graphs.filter_map(|(_, graph)| find_node(&mut graph.nodes, &|it| it.handle == node));
    let Some(Node { task: old, .. }) = found.next() else {
        punish!(
            name,
            "dead handle: {node:#x} is no node of the graph, or of the one that was instantiated"
        );
    };
    Status::INVALID_VALUE.unless(old.module.is_some()).map(|()| *old = task)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphExecKernelNodeSetParams(
    exec: Handle,
    node: Handle,
    new: &KernelNode,
) -> Status {
    enter("cuGraphExecKernelNodeSetParams", |call| {
        let id = call.find(Kind::GraphExec, exec).id;
        let has_source = call.graphs[&id].source.is_some_and(|it| call.graphs.contains_key(&it));
        // SAFETY: the caller vouches for the arguments.
        let task = unsafe { new.task(call) }?;
        replace(call, has_source.then_some(id).as_slice(), node, task)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGraphKernelNodeSetParams(node: Handle, new: &KernelNode) -> Status {
    enter("cuGraphKernelNodeSetParams", |call| {
        let captured = call.graphs.iter().filter(|(_, graph)| graph.source.is_none());
        let captured = Vec::from_iter(captured.map(|(id, _)| *id));
        // SAFETY: the caller vouches for the arguments.
        let task = unsafe { new.task(call) }?;
        replace(call, &captured, node, task)
    })
}
