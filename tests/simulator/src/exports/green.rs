//! Shares of a device. They change nothing about how work runs.

use std::ffi::{c_int, c_uint};

use super::Out;
use crate::call::enter;
use crate::handles::{Handle, Kind};
use crate::status::Status;

pub(super) const MULTIPROCESSORS: c_uint = 4;

/// The start of a `CUdevResource`.
#[repr(C)]
struct Resource {
    _head: [c_uint; 24],
    count: c_uint,
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetDevResource(_context: Handle, all: &mut Resource, _kind: c_uint) -> Status {
    all.count = MULTIPROCESSORS;
    enter("cuCtxGetDevResource", |_| Ok(()))
}

#[unsafe(no_mangle)]
extern "C" fn cuGreenCtxGetDevResource(green: Handle, all: &mut Resource, _kind: c_uint) -> Status {
    enter("cuGreenCtxGetDevResource", |call| {
        all.count = call.shares[&call.find(Kind::GreenContext, green).id].0;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevSmResourceSplitByCount(
    share: &mut Resource,
    _shares: usize,
    all: &Resource,
    rest: &mut Resource,
    _flags: c_uint,
    least: c_uint,
) -> Status {
    (share.count, rest.count) = (least, all.count.saturating_sub(least));
    enter("cuDevSmResourceSplitByCount", |_| Status::INVALID_VALUE.unless(least <= all.count))
}

/// A description is just the count.
#[unsafe(no_mangle)]
extern "C" fn cuDevResourceGenerateDesc(
    description: Out<usize>,
    share: &Resource,
    _: c_uint,
) -> Status {
    enter("cuDevResourceGenerateDesc", |_| description.give(share.count as usize))
}

#[unsafe(no_mangle)]
extern "C" fn cuGreenCtxCreate(
    green: Out<Handle>,
    description: usize,
    _: c_int,
    _: c_uint,
) -> Status {
    enter("cuGreenCtxCreate", |call| {
        let (id, handle) = call.create(Kind::GreenContext)?;
        call.shares.insert(id, (description as c_uint, Vec::new()));
        green.give(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGreenCtxStreamCreate(
    stream: Out<Handle>,
    green: Handle,
    flags: c_uint,
    priority: c_int,
) -> Status {
    enter("cuGreenCtxStreamCreate", |call| {
        let green = call.find(Kind::GreenContext, green).id;
        let handle = super::streams::create(call, flags, priority)?;
        let id = call.find(Kind::Stream, handle).id;
        call.shares.get_mut(&green).unwrap().1.push(id);
        stream.give(handle)
    })
}

/// Here that is the context that it was made in.
#[unsafe(no_mangle)]
extern "C" fn cuCtxFromGreenCtx(context: Out<Handle>, green: Handle) -> Status {
    enter("cuCtxFromGreenCtx", |call| {
        let owner = call.find(Kind::GreenContext, green).context;
        context.give(*call.contexts.live.iter().find(|(_, it)| Some(it.id) == owner).unwrap().0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuGreenCtxDestroy(green: Handle) -> Status {
    enter("cuGreenCtxDestroy", |call| {
        let green = call.destroy(Kind::GreenContext, green)?;
        let (_, streams) = call.shares.remove(&green).unwrap();
        // An injected failure may have kept a stream from being destroyed.
        if call.handles.unreleased().any(|it| streams.contains(&it.id))
            && !call.failures.has_cause_to_leak
        {
            punish!(call.name, "dead handle: a stream has outlasted its green context");
        }
        if streams.iter().any(|stream| !call.device.seen.covers(&call.streams[stream].queued)) {
            punish!(
                call.name,
                "freed in flight: a stream of the green context may still have work"
            );
        }
        Ok(())
    })
}
