use std::time::Duration;
use std::{fs, thread};

use cuda_api::cufile::{Driver, File, Registered, Request};
use cuda_api::driver::{DeviceBuffer, LaunchConfig, Stream};
use cuda_api_dlpack::Tensor;
use cuda_api_tests::Kernels;
use tempfile::NamedTempFile;

use crate::{compile, context, load};

#[test]
#[ignore = "needs a GPU"]
fn an_imported_tensor_goes_from_a_file_through_a_kernel_and_back() {
    let (context, temporary) = (context(), NamedTempFile::new_in("/dev/shm").unwrap());
    fs::write(&temporary, [1, 2, 3, 4, 5, 6]).unwrap();
    let file = File::register(&Driver::open().unwrap(), temporary.reopen().unwrap()).unwrap();
    let buffer = DeviceBuffer::<u8>::zeroed(&context, 16).unwrap();
    let exported = Tensor::strided(buffer, &[2, 3], &[3, 1], 5).unwrap().into_raw().unwrap();
    // SAFETY: the export is ours.
    let tensor = unsafe { Tensor::from_raw(exported) }.unwrap();

    let mut target = tensor.view_mut::<u8>(&context).unwrap().into_contiguous().unwrap();
    assert_eq!(file.read_at(&mut target, .., 0).unwrap(), 6);
    let source = r#"extern "C" __global__ void run(char *x) { x[threadIdx.x] *= 10; }"#;
    let kernel = load(&context, &compile(source, &[]).cubin().unwrap());
    let (stream, mut view) =
        (Stream::new(&context).unwrap(), tensor.view_mut::<u8>(&context).unwrap());
    // SAFETY: that is the kernel's parameter, and there is a thread for each element.
    unsafe { stream.launch(&kernel, LaunchConfig::new([1; 3], [6, 1, 1]), (&mut view,)) }.unwrap();
    stream.synchronize().unwrap();
    file.write_at(&target, .., 0).unwrap();
    assert_eq!(fs::read(&temporary).unwrap(), [10, 20, 30, 40, 50, 60]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_tensor_is_registered_and_deregistered_beside_its_transfers() {
    const LEN: usize = 1 << 20;
    let (context, temporary) = (context(), NamedTempFile::new_in("/dev/shm").unwrap());
    fs::write(&temporary, vec![7; LEN]).unwrap();
    let driver = Driver::open().unwrap();
    let file = File::register(&driver, temporary.reopen().unwrap()).unwrap();
    let tensor = Tensor::new(DeviceBuffer::<u8>::zeroed(&context, LEN).unwrap(), &[LEN]).unwrap();
    let alias = || tensor.view_mut::<u8>(&context).unwrap().into_contiguous().unwrap();
    let stream = context.stream().unwrap();
    for _ in 0..20 {
        let registered = Registered::new(&driver, alias()).unwrap();
        let transfer = Request::read(&file, alias(), .., 0).unwrap().queue(&stream).unwrap();
        drop(registered);
        assert_eq!(transfer.wait().unwrap().result.unwrap(), LEN);
    }
    thread::scope(|scope| {
        let reader = scope.spawn(|| {
            (0..200).for_each(|_| assert_eq!(file.read_at(&mut alias(), .., 0).unwrap(), LEN));
        });
        while !reader.is_finished() {
            Registered::new(&driver, alias()).unwrap();
        }
    });
    Registered::new(&driver, alias()).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn a_view_is_registered_and_deregistered_beside_its_buffers_transfers() {
    let (context, temporary) = (context(), NamedTempFile::new_in("/dev/shm").unwrap());
    let driver = Driver::open().unwrap();
    let file = File::register(&driver, temporary.reopen().unwrap()).unwrap();
    let buffer =
        &*Box::leak(Box::new(DeviceBuffer::from_slice(&context, &[7_u8; 1 << 16]).unwrap()));
    thread::scope(|scope| {
        let writer = scope.spawn(|| (0..200).for_each(|_| file.write_at(buffer, .., 0).unwrap()));
        while !writer.is_finished() {
            Registered::new(&driver, buffer.as_view()).unwrap();
        }
    });
    assert_eq!(fs::read(&temporary).unwrap(), [7; 1 << 16]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_streams_buffer_is_ready_when_it_becomes_a_tensor() {
    let context = context();
    let (stream, kernels) = (context.stream().unwrap(), Kernels::load(&context).unwrap());
    kernels.spin(&stream, Duration::from_millis(50), 1).unwrap();
    let buffer = stream.alloc_zeroed::<u8>(6).unwrap();
    let tensor = Tensor::strided(buffer, &[2, 3], &[3, 1], 0).unwrap();
    assert!(stream.is_done().unwrap());
    assert_eq!(tensor.shape(), [2, 3]);
}
