use std::ffi::c_uint;
use std::time::Duration;
use std::{fs, thread};

use cuda_api::cuda_api;
use cuda_api::cufile::{
    Batch, CUfileError, Driver, File, Registered, Request, cuFileStreamDeregister,
};
use cuda_api::driver::{CUstream, Context, DeviceBuffer, Graph, RecordedGraph, Stream};
use cuda_api_tests::{Kernels, block_on, poll_once};
use tempfile::NamedTempFile;

use crate::context;

#[rustfmt::skip]
#[cuda_api(lib="cufile", status=CUfileError, min_version="12.2")]
unsafe extern "C" fn cuFileStreamRegister(stream: CUstream, flags: c_uint) -> CUfileError;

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
fn a_request_can_be_awaited_or_cancelled_but_not_recorded() {
    let (context, _driver, file, _temporary, bytes) = sample();
    let (stream, kernels) = (context.stream().unwrap(), Kernels::load(&context).unwrap());
    let request = || Request::read(&file, stream.alloc::<u8>(4096).unwrap(), .., 0).unwrap();
    let queue = |request: Request<_>| {
        kernels.spin(&stream, Duration::from_millis(20), 1).unwrap();
        request.queue(&stream).unwrap()
    };
    let transfer = queue(request());
    drop(poll_once(&mut transfer.done()));
    let runtime = tokio::runtime::Builder::new_multi_thread().build().unwrap();
    let awaited = runtime.block_on(runtime.spawn(transfer.into_future())).unwrap();
    for completed in [awaited.unwrap(), block_on(queue(request())).unwrap()] {
        assert_eq!(completed.result.unwrap(), 4096);
        assert_eq!(completed.buffer.to_vec().unwrap(), bytes[..4096]);
    }
    drop(poll_once(&mut queue(request()).into_future()));
    assert!(stream.is_done().unwrap(), "the buffer was freed in flight");

    let request = request();
    let error = RecordedGraph::record(&stream, |stream| request.queue(stream)).unwrap_err();
    assert!(error.to_string().contains("a transfer"), "{error}");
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
fn a_registered_stream_reads_and_writes() {
    let (context, _driver, file, temporary, bytes) = sample();
    let stream = Stream::new(&context).unwrap();
    // SAFETY: the stream is live.
    unsafe { cuFileStreamRegister(stream.as_raw(), 0) }.unwrap();
    let buffer = DeviceBuffer::<u8>::zeroed(&context, 8192).unwrap();
    let read =
        Request::read(&file, buffer, .., 4096).unwrap().queue(&stream).unwrap().wait().unwrap();
    assert_eq!(
        (read.result.unwrap(), &read.buffer.to_vec().unwrap()[..]),
        (8192, &bytes[4096..12288])
    );
    let written =
        Request::write(&file, read.buffer, .., 0).unwrap().queue(&stream).unwrap().wait().unwrap();
    assert_eq!(
        (written.result.unwrap(), &fs::read(&temporary).unwrap()[..8192]),
        (8192, &bytes[4096..12288])
    );
    // SAFETY: the stream is live, and idle.
    unsafe { cuFileStreamDeregister(stream.as_raw()) }.unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn threads_queue_requests_through_one_stream_handle() {
    let (context, _driver, file, _temporary, bytes) = sample();
    let kernels = Kernels::load(&context).unwrap();
    let read = |stream: &Stream, offset: usize| {
        let buffer = DeviceBuffer::<u8>::zeroed(&context, 1 << 16).unwrap();
        let request = Request::read(&file, buffer, .., offset as u64).unwrap();
        kernels.spin(stream, Duration::from_micros(offset as u64 % 7 * 100), 1).unwrap();
        let transfer = request.queue(stream).unwrap();
        stream.synchronize().unwrap();
        assert!(transfer.is_done().unwrap(), "the stream did not wait for the transfer");
        assert!(transfer.wait().unwrap().buffer.to_vec().unwrap() == bytes[offset..][..1 << 16]);
    };
    for stream in [context.stream().unwrap(), context.per_thread_stream(), Stream::legacy(&context)]
    {
        thread::scope(|scope| {
            for first in [0, 60, 120, 180] {
                let (read, stream) = (&read, &stream);
                scope.spawn(move || (first..first + 60).for_each(|offset| read(stream, offset)));
            }
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_batch_reads() {
    let (context, _driver, file, _temporary, bytes) = sample();
    let request = |index: u64| {
        Request::read(&file, DeviceBuffer::<u8>::zeroed(&context, 4096).unwrap(), .., index * 4096)
            .unwrap()
    };
    let completed = Batch::submit((0..4).map(request).collect()).unwrap().wait().unwrap();
    assert_eq!(completed.len(), 4);
    for (completed, expected) in completed.into_iter().zip(bytes.chunks(4096)) {
        assert_eq!(
            (completed.result.unwrap(), &completed.buffer.to_vec().unwrap()[..]),
            (4096, expected)
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn requests_end_although_they_move_little_or_nothing() {
    let (context, _driver, file, _temporary, _bytes) = sample();
    let stream = context.stream().unwrap();
    for (len, offset, count) in [(0, 0, 0), (8, SIZE - 3, 3), (8, SIZE, 0), (8, 2 * SIZE, 0)] {
        let request =
            || Request::read(&file, stream.alloc::<u8>(len).unwrap(), .., offset as u64).unwrap();
        let mut completed = Batch::submit(vec![request()]).unwrap().wait().unwrap();
        completed.push(request().queue(&stream).unwrap().wait().unwrap());
        let counts = Vec::from_iter(completed.into_iter().map(|it| it.result.unwrap()));
        assert_eq!(counts, [count; 2], "{len} bytes at {offset}");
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
