//! Launching kernels, and asking about them.

use std::ffi::{c_int, c_uint, c_void};

use super::Out;
use crate::call::{Call, enter};
use crate::handles::Handle;
use crate::kernels::MOST_SHARED_MEMORY;
use crate::state::Function;
use crate::status::{Result, Status};
use crate::work::Task;

const MOST_THREADS: c_uint = 1024;
/// The key of a kernel's allowance of dynamic shared memory.
const ALLOWED_SHARED_MEMORY: c_uint = 8;

fn find(call: &mut Call, handle: Handle) -> &mut Function {
    let name = call.name;
    call.functions
        .get_mut(&handle)
        .unwrap_or_else(|| punish!(name, "dead handle: {handle:#x} is no live Function"))
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(value: Out<c_int>, key: c_uint, function: Handle) -> Status {
    enter("cuFuncGetAttribute", |call| match (find(call, function), key) {
        (_, 0) => value.give(MOST_THREADS as c_int),
        (function, ALLOWED_SHARED_MEMORY) => value.give(function.shared_memory),
        _ => value.give(0),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(function: Handle, key: c_uint, value: c_int) -> Status {
    enter("cuFuncSetAttribute", |call| {
        Status::INVALID_VALUE
            .unless(key == ALLOWED_SHARED_MEMORY && value <= MOST_SHARED_MEMORY)?;
        find(call, function).shared_memory = value;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetParamInfo(
    function: Handle,
    index: usize,
    offset: Out<usize>,
    size: Out<usize>,
) -> Status {
    enter("cuFuncGetParamInfo", |call| {
        let sizes = find(call, function).kernel.parameters;
        size.give(*sizes.get(index).ok_or(Status::INVALID_VALUE)?)?;
        offset.give(sizes[..index].iter().sum())
    })
}

/// The start of a `CUlaunchConfig`. The options after it change nothing here.
#[repr(C)]
pub(super) struct Shape {
    pub(super) grid: [c_uint; 3],
    pub(super) block: [c_uint; 3],
    pub(super) shared_memory: c_uint,
    pub(super) stream: Handle,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: Handle,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_memory: c_uint,
    stream: Handle,
    arguments: *const *const u8,
    _extra: *const c_void,
) -> Status {
    let shape = Shape {
        grid: [grid_x, grid_y, grid_z],
        block: [block_x, block_y, block_z],
        shared_memory,
        stream,
    };
    // SAFETY: the caller vouches for the arguments.
    enter("cuLaunchKernel", |call| unsafe { launch(call, function, &shape, arguments) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernelEx(
    shape: &Shape,
    function: Handle,
    arguments: *const *const u8,
    _extra: *const c_void,
) -> Status {
    // SAFETY: the caller vouches for the arguments.
    enter("cuLaunchKernelEx", |call| unsafe { launch(call, function, shape, arguments) })
}

/// # Safety
/// `arguments` must be the kernel's.
unsafe fn launch(
    call: &mut Call,
    function: Handle,
    shape: &Shape,
    arguments: *const *const u8,
) -> Result {
    let stream = call.stream(shape.stream)?;
    // SAFETY: the caller vouches for it.
    let task = unsafe { task(call, function, shape, arguments) }.inspect_err(|_| {
        if let Some(capture) = call.capture_of(stream) {
            call.captures.get_mut(&capture).unwrap().is_valid = false;
        }
    })?;
    call.submit(stream, task)
}

/// # Safety
/// `arguments` must be the kernel's.
pub(super) unsafe fn task(
    call: &mut Call,
    function: Handle,
    shape: &Shape,
    arguments: *const *const u8,
) -> Result<Task> {
    let Function { kernel, module, context, shared_memory } = *find(call, function);
    call.require_current(context)?;
    let threads = shape.block.into_iter().fold(1, c_uint::saturating_mul);
    Status::INVALID_VALUE
        .unless((1..=MOST_THREADS).contains(&threads) && !shape.grid.contains(&0))?;
    Status::INVALID_VALUE.unless(shape.shared_memory <= shared_memory.unsigned_abs())?;
    let arguments = Vec::from_iter(kernel.parameters.iter().enumerate().map(|(index, size)| {
        let mut bytes = [0; 8];
        // SAFETY: the caller passes the kernel's arguments, none of which is larger.
        unsafe { bytes.as_mut_ptr().copy_from(*arguments.add(index), *size) };
        u64::from_le_bytes(bytes)
    }));
    let work =
        (kernel.work)(call, &arguments, u64::from(shape.grid[0]) * u64::from(shape.block[0]));
    let context = call.current()?;
    if !work.uses().iter().all(|(span, _)| call.memory.is_within_reach(span, context)) {
        punish!(call.name, "dead memory: the kernel's device has no access to it");
    }
    Ok(Task { module: Some(module), ..call.task(work) })
}
