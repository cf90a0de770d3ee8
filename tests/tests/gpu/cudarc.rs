//! Moving from cudarc: one program in both raw APIs, and both crates in one process.

use std::mem::ManuallyDrop;
use std::ptr;

use cuda_api::driver::{self, DeviceBuffer, LaunchConfig, Stream};
use cudarc::driver::{CudaContext, DevicePtr, DriverError, sys};

use crate::{compile, context, load};

/// # Safety
/// There must be no other user of this thread's context.
unsafe fn before(value: u32) -> Result<u32, DriverError> {
    let (mut device, mut context, mut address, mut back) = (0, ptr::null_mut(), 0, 0_u32);
    // SAFETY: every output is valid, and the allocation has four bytes.
    unsafe {
        sys::cuInit(0).result()?;
        sys::cuDeviceGet(&mut device, 0).result()?;
        sys::cuDevicePrimaryCtxRetain(&mut context, device).result()?;
        sys::cuCtxSetCurrent(context).result()?;
        sys::cuMemAlloc_v2(&mut address, 4).result()?;
        sys::cuMemsetD32_v2(address, value, 1).result()?;
        sys::cuMemcpyDtoH_v2((&raw mut back).cast(), address, 4).result()?;
        sys::cuMemFree_v2(address).result()?;
        sys::cuDevicePrimaryCtxRelease_v2(device).result()?;
    }
    Ok(back)
}

/// # Safety
/// As for [`before`].
unsafe fn after(value: u32) -> cuda_api::Result<u32> {
    let (mut device, mut context, mut address, mut back) = (0, ptr::null_mut(), 0, 0_u32);
    // SAFETY: as in `before`.
    unsafe {
        driver::cuInit(0)?;
        driver::cuDeviceGet(&mut device, 0)?;
        driver::cuDevicePrimaryCtxRetain(&mut context, device)?;
        driver::cuCtxSetCurrent(context)?;
        driver::cuMemAlloc_v2(&mut address, 4)?;
        driver::cuMemsetD32_v2(address, value, 1)?;
        driver::cuMemcpyDtoH_v2((&raw mut back).cast(), address, 4)?;
        driver::cuMemFree_v2(address)?;
        driver::cuDevicePrimaryCtxRelease_v2(device)?;
    }
    Ok(back)
}

#[test]
#[ignore = "needs a GPU"]
fn a_raw_program_moves_over() {
    // SAFETY: the thread is this test's own.
    assert_eq!(unsafe { (before(7).unwrap(), after(7).unwrap()) }, (7, 7));
}

#[test]
#[ignore = "needs a GPU"]
fn a_context_a_stream_and_buffers_are_shared() {
    let (theirs, context) = (CudaContext::new(0).unwrap(), context());
    assert_eq!(theirs.cu_ctx().cast(), context.as_raw());
    let their_stream = theirs.new_stream().unwrap();
    // SAFETY: `their_stream` outlives it.
    let stream = unsafe { Stream::borrow_raw(&context, their_stream.cu_stream().cast()) };

    let their_buffer = their_stream.clone_htod(&[1, 2, 3]).unwrap();
    let mut our_buffer = DeviceBuffer::from_slice(&context, &[10, 20, 30]).unwrap();
    let source = r#"extern "C" __global__ void run(int *a, int *b) { b[threadIdx.x] += a[threadIdx.x] *= 2; }"#;
    let kernel = load(&context, &compile(source, &[]).cubin().unwrap());
    let (address, in_use) = their_buffer.device_ptr(&their_stream);
    // SAFETY: the kernel takes two pointers, and each of three threads uses one element of each.
    unsafe {
        stream.launch(&kernel, LaunchConfig::new([1; 3], [3, 1, 1]), (address, &mut our_buffer))
    }
    .unwrap();
    drop(in_use);

    // SAFETY: `our_buffer` outlives the view, which is never dropped.
    let view = ManuallyDrop::new(unsafe {
        their_stream.upgrade_device_ptr::<i32>(our_buffer.as_raw(), 3)
    });
    assert_eq!(their_stream.clone_dtoh(&their_buffer).unwrap(), [2, 4, 6]);
    assert_eq!(their_stream.clone_dtoh(&*view).unwrap(), [12, 24, 36]);
}
