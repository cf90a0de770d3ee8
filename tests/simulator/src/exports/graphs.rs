//! Capturing and replaying.

use std::ffi::c_uint;
use std::mem;

use super::Out;
use crate::call::{Call, enter, enter_unfailing};
use crate::capture::{Capture, Mode, Node};
use crate::clock::Clock;
use crate::handles::{Handle, Id, Kind};
use crate::state::{Graph, this_thread};
use crate::status::{Result, Status};
use crate::stream::{Role, Stream};
use crate::work::Work;

#[unsafe(no_mangle)]
extern "C" fn cuStreamBeginCapture_v2(stream: Handle, mode: Mode) -> Status {
    enter("cuStreamBeginCapture_v2", |call| {
        let origin = call.stream(stream)?;
        Status::CAPTURE_UNSUPPORTED.unless(call.streams[&origin].role != Role::Legacy)?;
        Status::ILLEGAL_STATE.unless(call.capture_of(origin).is_none())?;
        let (thread, members) = (this_thread(), [(origin, Clock::default())].into());
        let (nodes, reported, prepared) = Default::default();
        let capture =
            Capture { thread, mode, origin, members, nodes, reported, is_valid: true, prepared };
        call.captures.insert(Id::new(), capture);
        call.punish_foreign_calls();
        Ok(())
    })
}

/// The capture lasts until this returns, and ends even if this fails.
#[unsafe(no_mangle)]
extern "C" fn cuStreamEndCapture(stream: Handle, graph: Out<Handle>) -> Status {
    enter_unfailing("cuStreamEndCapture", |call| {
        let stream = call.any_stream(stream)?;
        call.linger();
        let id = call.capture_of(stream).ok_or(Status::ILLEGAL_STATE)?;
        Status::CAPTURE_UNMATCHED.unless(call.captures[&id].origin == stream)?;
        let capture = call.captures.remove(&id).unwrap();
        call.injected_failure()?;
        graph.give(create(call, Kind::Graph, capture.into_nodes()?, None)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphCreate(graph: Out<Handle>, _flags: c_uint) -> Status {
    enter("cuGraphCreate", |call| graph.give(create(call, Kind::Graph, Vec::new(), None)?))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamIsCapturing(stream: Handle, status: Out<c_uint>) -> Status {
    enter("cuStreamIsCapturing", |call| {
        let stream = call.stream(stream)?;
        Status::CAPTURE_IMPLICIT.unless(!call.is_blocked_legacy(stream))?;
        status.give(match call.capture_of(stream) {
            None => 0,
            Some(capture) if call.captures[&capture].is_valid => 1,
            Some(_) => 2,
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuThreadExchangeStreamCaptureMode(mode: &mut Mode) -> Status {
    enter_unfailing("cuThreadExchangeStreamCaptureMode", |call| {
        mem::swap(mode, &mut call.thread().capture_mode);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphInstantiateWithFlags(out: Out<Handle>, graph: Handle, _flags: u64) -> Status {
    enter("cuGraphInstantiateWithFlags", |call| {
        let source = call.find(Kind::Graph, graph).id;
        let nodes = call.graphs[&source].nodes.clone();
        call.obey_capture_modes()?;
        call.check_captured(&nodes);
        out.give(create(call, Kind::GraphExec, nodes, Some(source))?)
    })
}

/// Each branch runs on a stream of its own, so that only the graph's edges order them.
#[unsafe(no_mangle)]
extern "C" fn cuGraphLaunch(graph: Handle, stream: Handle) -> Status {
    enter("cuGraphLaunch", |call| {
        let (id, stream) = (call.find(Kind::GraphExec, graph).id, call.stream(stream)?);
        call.forbid_capture_of(stream)?;
        let Graph { nodes, source, launched } = call.graphs.remove(&id).unwrap();
        call.check_captured(&nodes);
        let mut launched = call.queue(stream, call.task(Work::Nothing), &launched);
        let (start, context) = (launched.clone(), call.streams[&stream].context);
        let mut ends: Vec<Clock> = Vec::new();
        for node in &nodes {
            let branch = *call.branches.entry((id, node.point.stream)).or_insert_with(Id::new);
            call.streams.entry(branch).or_insert_with(|| Stream::new(context, Role::NonBlocking));
            let earlier = nodes.iter().zip(&ends).filter(|(it, _)| node.before.has(it.point));
            let after = earlier.map(|(_, end)| end).chain([&start]).collect();
            ends.push(call.queue(branch, node.task.clone(), &after));
        }
        launched.join(&ends.iter().collect());
        let launched = call.queue(stream, call.task(Work::Nothing), &launched);
        call.graphs.insert(id, Graph { nodes, source, launched });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphDestroy(graph: Handle) -> Status {
    enter("cuGraphDestroy", |call| destroy(call, Kind::Graph, graph))
}

#[unsafe(no_mangle)]
extern "C" fn cuGraphExecDestroy(graph: Handle) -> Status {
    enter("cuGraphExecDestroy", |call| {
        call.obey_capture_modes()?;
        destroy(call, Kind::GraphExec, graph)
    })
}

fn create(call: &mut Call, kind: Kind, nodes: Vec<Node>, source: Option<Id>) -> Result<Handle> {
    let (id, handle) = call.create(kind)?;
    call.graphs.insert(id, Graph { nodes, source, launched: Clock::default() });
    Ok(handle)
}

fn destroy(call: &mut Call, kind: Kind, graph: Handle) -> Result {
    let id = call.destroy(kind, graph)?;
    call.graphs.remove(&id);
    Ok(())
}
