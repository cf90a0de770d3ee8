//! Allocating and freeing.

use std::ffi::c_uint;

use super::Out;
use crate::call::{Call, enter};
use crate::handles::Kind;
use crate::memory::CAPACITY;
use crate::status::{Result, Status};

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) -> Status {
    enter("cuMemGetInfo_v2", |call| {
        let device = call.current()?.device;
        free.give(call.memory.available(Some(device))).and(total.give(CAPACITY))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<usize>, size: usize) -> Status {
    enter("cuMemAlloc_v2", |call| {
        let context = call.current()?;
        call.obey_capture_modes()?;
        address.give(call.allocate(size, Some(context.device), Some(context.id), None)?.base())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: Out<usize>, size: usize, _flags: c_uint) -> Status {
    enter("cuMemHostAlloc", |call| {
        let context = call.current_context()?;
        call.obey_capture_modes()?;
        address.give(call.allocate(size, None, Some(context), None)?.base())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: usize) -> Status {
    enter("cuMemFree_v2", |call| free(call, Kind::DeviceMemory, address))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: usize) -> Status {
    enter("cuMemFreeHost", |call| free(call, Kind::PinnedMemory, address))
}

/// Waits for the memory's own context and no other. A pool's memory has none, so it goes at once.
fn free(call: &mut Call, kind: Kind, address: usize) -> Result {
    call.current_context()?;
    call.obey_capture_modes()?;
    if let Some(context) = call.find(kind, address).context {
        call.wait_for_context(context)?;
    }
    call.free(kind, address, &call.device.seen.clone())
}

/// Only the kind of memory can be asked for.
#[unsafe(no_mangle)]
extern "C" fn cuPointerGetAttributes(
    count: c_uint,
    key: &c_uint,
    kind: &mut Out<c_uint>,
    address: usize,
) -> Status {
    const MEMORY_TYPE: c_uint = 2;
    enter("cuPointerGetAttributes", |call| {
        Status::INVALID_VALUE.unless((count, *key) == (1, MEMORY_TYPE))?;
        kind.0.write(
            call.memory.device_at(address).map_or(0, |device| 1 + c_uint::from(device.is_some())),
        );
        Ok(())
    })
}
