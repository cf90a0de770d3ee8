//! Primary and created contexts.

use std::ffi::{c_int, c_uint};

use super::Out;
use crate::call::{enter, enter_unfailing};
use crate::context::device_index;
use crate::handles::{Handle, Id};
use crate::status::Status;

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: c_int) -> Status {
    enter("cuDevicePrimaryCtxRetain", |call| {
        let device = device_index(device)?;
        let handle = call.contexts.primaries[device];
        call.retain(handle, device);
        context.give(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> Status {
    enter("cuDevicePrimaryCtxRelease_v2", |call| {
        call.release(call.contexts.primaries[device_index(device)?])
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxGetState(
    device: c_int,
    flags: Out<c_uint>,
    is_active: Out<c_int>,
) -> Status {
    enter("cuDevicePrimaryCtxGetState", |call| {
        let primary = call.contexts.primaries[device_index(device)?];
        flags.give(0).and(is_active.give(call.contexts.live.contains_key(&primary).into()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxCreate_v2(context: Out<Handle>, _flags: c_uint, device: c_int) -> Status {
    enter("cuCtxCreate_v2", |call| {
        let handle = Id::new().handle();
        call.retain(handle, device_index(device)?);
        call.thread().contexts.push(handle);
        context.give(handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxDestroy_v2(context: Handle) -> Status {
    enter("cuCtxDestroy_v2", |call| {
        Status::INVALID_CONTEXT.unless(!call.contexts.primaries.contains(&context))?;
        call.release(context)?;
        call.thread().contexts.pop_if(|current| *current == context);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: Out<Handle>) -> Status {
    enter_unfailing("cuCtxGetCurrent", |call| {
        context.give(call.thread().contexts.last().copied().unwrap_or(0))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: Handle) -> Status {
    enter_unfailing("cuCtxSetCurrent", |call| {
        call.thread().contexts.pop();
        if context != 0 {
            call.check_context(context);
            call.thread().contexts.push(context);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: Handle) -> Status {
    enter_unfailing("cuCtxPushCurrent_v2", |call| {
        call.check_context(context);
        call.thread().contexts.push(context);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(context: Option<Out<Handle>>) -> Status {
    enter_unfailing("cuCtxPopCurrent_v2", |call| {
        let popped = call.thread().contexts.pop().ok_or(Status::INVALID_CONTEXT)?;
        context.map_or(Ok(()), |context| context.give(popped))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetDevice(device: Out<c_int>) -> Status {
    enter("cuCtxGetDevice", |call| device.give(call.current()?.device as c_int))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> Status {
    enter("cuCtxSynchronize", |call| {
        let context = call.current_context()?;
        call.obey_capture_modes().and(call.forbid_capture_in(context))?;
        call.wait_for_context(context)?;
        call.device.synchronized = call.device.seen.clone();
        Ok(())
    })
}
