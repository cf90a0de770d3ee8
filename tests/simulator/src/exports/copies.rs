//! Copying and setting memory.

use std::slice;

use crate::bytes::Span;
use crate::call::{Call, enter};
use crate::handles::{Handle, Id};
use crate::status::{Result, Status};
use crate::stream::LEGACY;
use crate::work::Work;

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8_v2(to: usize, value: u8, size: usize) -> Status {
    enter("cuMemsetD8_v2", |call| set(call, to, &[value], size, LEGACY))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(to: usize, value: u8, size: usize, stream: Handle) -> Status {
    enter("cuMemsetD8Async", |call| set(call, to, &[value], size, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD16Async(to: usize, value: u16, count: usize, stream: Handle) -> Status {
    enter("cuMemsetD16Async", |call| set(call, to, &value.to_ne_bytes(), count, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD32Async(to: usize, value: u32, count: usize, stream: Handle) -> Status {
    enter("cuMemsetD32Async", |call| set(call, to, &value.to_ne_bytes(), count, stream))
}

fn set(call: &mut Call, to: usize, word: &[u8], count: usize, stream: Handle) -> Result {
    Status::INVALID_VALUE.unless(to.is_multiple_of(word.len()))?;
    let (size, pattern) =
        (count * word.len(), std::array::from_fn(|index| word[index % word.len()]));
    submit(call, stream, size, |call| Work::Set { to: call.span(to, size), pattern }).map(drop)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyPeerAsync(
    to: usize,
    to_context: Handle,
    from: usize,
    from_context: Handle,
    size: usize,
    stream: Handle,
) -> Status {
    enter("cuMemcpyPeerAsync", |call| {
        for (address, context) in [(to, to_context), (from, from_context)] {
            let device = call.contexts.live.get(&context).map(|context| context.device);
            Status::INVALID_VALUE
                .unless(device.is_some() && call.memory.device_at(address) == Some(device))?;
        }
        let copy =
            |call: &Call| Work::Copy { to: call.span(to, size), from: call.span(from, size) };
        submit(call, stream, size, copy).map(drop)
    })
}

/// One end of a `CUDA_MEMCPY2D`.
#[repr(C)]
struct Pitched {
    _origin: [usize; 2],
    kind: u32,
    host: *mut u8,
    device: usize,
    _array: usize,
    pitch: usize,
}

#[repr(C)]
struct Rectangle {
    from: Pitched,
    to: Pitched,
    width: usize,
    height: usize,
}

/// It copies row by row, and not from the host to the host.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpy2DAsync_v2(copy: &Rectangle, stream: Handle) -> Status {
    const HOST: u32 = 1;
    let Rectangle { from, to, width, height } = copy;
    enter("cuMemcpy2DAsync_v2", |call| {
        (0..*height).try_for_each(|row| {
            let (source, target) = (row * from.pitch, row * to.pitch);
            // SAFETY: the caller vouches for the rows.
            unsafe {
                match (from.kind, to.kind) {
                    (HOST, HOST) => Err(Status::INVALID_VALUE),
                    (HOST, _) => {
                        upload(call, to.device + target, from.host.add(source), *width, stream)
                    }
                    (_, HOST) => download_now(
                        call,
                        to.host.add(target),
                        from.device + source,
                        *width,
                        stream,
                    ),
                    _ => submit(call, stream, *width, |call| Work::Copy {
                        to: call.span(to.device + target, *width),
                        from: call.span(from.device + source, *width),
                    })
                    .map(drop),
                }
            }
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(to: usize, from: usize, size: usize, stream: Handle) -> Status {
    enter("cuMemcpyDtoDAsync_v2", |call| {
        let copy =
            |call: &Call| Work::Copy { to: call.span(to, size), from: call.span(from, size) };
        submit(call, stream, size, copy).map(drop)
    })
}

/// From pageable memory, this returns once the bytes are staged, before they have landed.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoD_v2(to: usize, from: *const u8, size: usize) -> Status {
    enter("cuMemcpyHtoD_v2", |call| {
        let stream = call.stream(LEGACY)?;
        let earlier = call.work_of(stream);
        // SAFETY: the caller vouches for the bytes.
        unsafe { upload(call, to, from, size, LEGACY) }?;
        let is_pinned = call.memory.find(from.addr(), size).is_some();
        call.wait(&if is_pinned { call.work_of(stream) } else { earlier })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(
    to: usize,
    from: *const u8,
    size: usize,
    stream: Handle,
) -> Status {
    // SAFETY: the caller vouches for the bytes.
    enter("cuMemcpyHtoDAsync_v2", |call| unsafe { upload(call, to, from, size, stream) })
}

/// # Safety
/// `from` must point to `size` bytes.
unsafe fn upload(call: &mut Call, to: usize, from: *const u8, size: usize, on: Handle) -> Result {
    let stage = || {
        let staging = Span::staging(size);
        // SAFETY: the caller vouches for it.
        staging.write(unsafe { slice::from_raw_parts(from, size) });
        staging
    };
    let copy = |call: &Call| Work::Copy {
        to: call.span(to, size),
        from: call.memory.find(from.addr(), size).unwrap_or_else(stage),
    };
    submit(call, on, size, copy).map(drop)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: usize, size: usize) -> Status {
    // SAFETY: the caller vouches for the bytes.
    enter("cuMemcpyDtoH_v2", |call| unsafe { download_now(call, to, from, size, LEGACY) })
}

/// To pageable memory, this waits.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoHAsync_v2(
    to: *mut u8,
    from: usize,
    size: usize,
    stream: Handle,
) -> Status {
    enter("cuMemcpyDtoHAsync_v2", |call| {
        if size > 0 && call.memory.find(to.addr(), size).is_none() {
            // SAFETY: the caller vouches for the bytes.
            return unsafe { download_now(call, to, from, size, stream) };
        }
        let copy = |call: &Call| Work::Copy {
            to: call.span(to.addr(), size),
            from: call.span(from, size),
        };
        submit(call, stream, size, copy).map(drop)
    })
}

/// # Safety
/// `to` must point to room for `size` bytes.
unsafe fn download_now(
    call: &mut Call,
    to: *mut u8,
    from: usize,
    size: usize,
    on: Handle,
) -> Result {
    let staging = Span::staging(size);
    let copy = |call: &Call| Work::Copy { to: staging.clone(), from: call.span(from, size) };
    let Some(stream) = submit(call, on, size, copy)? else { return Ok(()) };
    call.forbid_capture_of(stream)?;
    call.wait(&call.work_of(stream))?;
    // SAFETY: the caller vouches for it.
    unsafe { to.copy_from(staging.read().as_ptr(), size) };
    Ok(())
}

/// Submits work on `size` bytes and gives its stream. With no bytes, there is no work.
fn submit(
    call: &mut Call,
    stream: Handle,
    size: usize,
    work: impl FnOnce(&Call) -> Work,
) -> Result<Option<Id>> {
    // The driver says this only of a copy that spans two mappings, which the simulator does not tell apart.
    let is_a_copy: bool = call.name.starts_with("cuMemcpy") && call.name.contains("Async");
    Status::INVALID_VALUE.unless(!is_a_copy || call.current().is_ok())?;
    let stream = call.stream(stream)?;
    if size == 0 {
        return Ok(None);
    }
    call.submit(stream, call.task(work(call)))?;
    Ok(Some(stream))
}
