mod requests;

use std::time::Duration;
use std::{fs, thread};

use cuda_api::cufile::{Batch, Driver, File, Registered, Request};
use cuda_api::driver::{Context, DeviceBuffer, Graph, Stream};
use cuda_api_tests::Kernels;
use tempfile::NamedTempFile;

use crate::context;

const SIZE: usize = 3 << 20;

/// A registered file in memory, which cuFile takes on any machine, and its bytes.
fn sample() -> (Context, Driver, File, NamedTempFile, Vec<u8>) {
    let bytes = Vec::from_iter((0..SIZE).map(|i| (i % 251) as u8));
    let (context, temporary) = (context(), NamedTempFile::new_in("/dev/shm").unwrap());
    fs::write(&temporary, &bytes).unwrap();
    let driver = Driver::open().unwrap();
    let file = File::register(&driver, temporary.reopen().unwrap()).unwrap();
    (context, driver, file, temporary, bytes)
}

#[test]
#[ignore = "needs a GPU"]
fn a_file_goes_into_device_memory_and_back() {
    let (context, driver, file, temporary, bytes) = sample();
    let mut buffer =
        Registered::new(&driver, DeviceBuffer::<u8>::zeroed(&context, SIZE + 100).unwrap())
            .unwrap();
    assert_eq!(file.read_at(&mut buffer, .., 0).unwrap(), SIZE);
    assert!(buffer.to_vec().unwrap()[..SIZE] == bytes);
    thread::scope(|scope| {
        scope.spawn(|| file.write_at(&buffer, 7..107, SIZE as u64)).join().unwrap().unwrap()
    });
    assert_eq!(fs::read(&temporary).unwrap()[SIZE..], bytes[7..107]);

    let (properties, bar) =
        (driver.properties().unwrap(), driver.bar_size(context.device().unwrap()).unwrap());
    println!("{properties:?}, BAR of {} MiB", bar >> 20);
    assert!(
        properties.max_batch_len > 0 && properties.max_direct_io_size >= 4096 && bar >= 1 << 20
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_streams_buffer_and_its_views_go_from_and_to_a_file_in_order() {
    let (context, driver, file, temporary, bytes) = sample();
    let (stream, kernels) = (context.stream().unwrap(), Kernels::load(&context).unwrap());
    kernels.spin(&stream, Duration::from_millis(20), 1).unwrap();
    let mut buffer = stream.alloc_zeroed::<u8>(8192).unwrap();
    assert_eq!(file.read_at(&mut buffer.slice_mut(4096..), .., 0).unwrap(), 4096);
    assert_eq!(buffer.to_vec().unwrap(), [&[0; 4096], &bytes[..4096]].concat());

    kernels.spin(&stream, Duration::from_millis(20), 1).unwrap();
    stream.fill(&mut buffer, 9).unwrap();
    let weights = Registered::new(&driver, buffer).unwrap().into_inner().into_shared();
    let request = Request::write(&file, weights.slice_shared(1..4), .., 0).unwrap();
    assert_eq!(request.queue(&stream).unwrap().wait().unwrap().result.unwrap(), 3);
    assert_eq!(fs::read(&temporary).unwrap()[..4], [9, 9, 9, 3]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_file_gets_what_was_just_written_to_the_buffer() {
    let (context, _driver, file, temporary, _bytes) = sample();
    let mut buffer = DeviceBuffer::<u8>::zeroed(&context, 4096).unwrap();
    for value in 1..=20 {
        buffer.write(0, &[value; 4096]).unwrap();
        file.write_at(&buffer, .., 0).unwrap();
        assert_eq!(fs::read(&temporary).unwrap()[..4096], [value; 4096]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_opens_again_after_it_closed() {
    for _ in 0..2 {
        let (context, _driver, file, _temporary, _bytes) = sample();
        assert_eq!(
            file.read_at(&mut DeviceBuffer::<u8>::zeroed(&context, 10).unwrap(), .., 0).unwrap(),
            10
        );
    }
}

/// Captures on a blocking stream, again and again, until another thread has done `work`.
fn beside_captures(context: &Context, work: impl FnOnce() + Send) {
    let (stream, from) =
        (Stream::new(context).unwrap(), DeviceBuffer::zeroed(context, 64).unwrap());
    let mut to = DeviceBuffer::<u8>::zeroed(context, 64).unwrap();
    thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            let copy = |stream: &Stream| {
                thread::sleep(Duration::from_micros(200));
                stream.copy(&from, &mut to, 0)
            };
            Graph::capture(&stream, copy).unwrap();
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn transfers_go_on_beside_captures() {
    let (context, _driver, file, _temporary, bytes) = sample();
    beside_captures(&context, || {
        let (mut buffer, mut host) =
            (DeviceBuffer::<u8>::zeroed(&context, SIZE).unwrap(), vec![0_u8; SIZE]);
        for _ in 0..50 {
            assert_eq!(file.read_at(&mut buffer, .., 0).unwrap(), SIZE);
            file.write_at(&buffer, .., 0).unwrap();
            assert_eq!(file.read_at(&mut host, .., 0).unwrap(), SIZE);
        }
        assert!(buffer.to_vec().unwrap() == bytes && host == bytes);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn batches_go_on_beside_captures() {
    let (context, _driver, file, _temporary, bytes) = sample();
    beside_captures(&context, || {
        for _ in 0..50 {
            let buffer = DeviceBuffer::<u8>::zeroed(&context, 4096).unwrap();
            let batch = Batch::submit(vec![Request::read(&file, buffer, .., 0).unwrap()]).unwrap();
            assert_eq!(batch.wait().unwrap()[0].buffer.to_vec().unwrap(), bytes[..4096]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn queued_transfers_go_on_beside_captures() {
    let (context, _driver, file, _temporary, bytes) = sample();
    beside_captures(&context, || {
        let stream = Stream::new(&context).unwrap();
        for _ in 0..50 {
            let buffer = DeviceBuffer::<u8>::zeroed(&context, 4096).unwrap();
            let transfer = Request::read(&file, buffer, .., 0).unwrap().queue(&stream).unwrap();
            assert_eq!(transfer.wait().unwrap().buffer.to_vec().unwrap(), bytes[..4096]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn buffers_are_registered_beside_captures() {
    let (context, driver, file, _temporary, bytes) = sample();
    beside_captures(&context, || {
        for _ in 0..50 {
            let buffer = DeviceBuffer::<u8>::zeroed(&context, 4096).unwrap();
            let mut buffer = Registered::new(&driver, buffer).unwrap();
            file.read_at(&mut buffer, .., 0).unwrap();
            assert_eq!(buffer.into_inner().to_vec().unwrap(), bytes[..4096]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_driver_opens_and_closes_beside_captures() {
    beside_captures(&context(), || {
        for _ in 0..4 {
            let (context, _driver, file, _temporary, _bytes) = sample();
            let mut buffer = DeviceBuffer::<u8>::zeroed(&context, SIZE).unwrap();
            assert_eq!(file.read_at(&mut buffer, .., 0).unwrap(), SIZE);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn everything_may_be_dropped_in_a_capture_or_a_host_function() {
    let everything = || {
        let (context, driver, file, temporary, _bytes) = sample();
        let buffer = || DeviceBuffer::<u8>::zeroed(&context, 1 << 28).unwrap();
        let read = || Request::read(&file, buffer(), ..4096, 0).unwrap();
        let stream = Stream::new(&context).unwrap();
        let registered = Registered::new(&driver, buffer()).unwrap();
        (
            registered,
            Batch::submit(vec![read()]).unwrap(),
            read().queue(&stream).unwrap(),
            temporary,
        )
    };
    let context = context();
    let stream = Stream::new(&context).unwrap();
    drop(everything());
    let before = context.free_memory().unwrap();

    let owned = everything();
    Graph::capture(&stream, move |_| {
        drop(owned);
        Ok(())
    })
    .unwrap();
    let owned = everything();
    stream
        .call_host(move || {
            drop(owned);
            Ok(())
        })
        .unwrap()
        .wait()
        .unwrap();
    context.synchronize().unwrap();
    assert!(context.free_memory().unwrap() + (1 << 27) > before);
}
