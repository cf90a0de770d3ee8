//! Requests, on streams and in batches.

use std::ffi::c_uint;
use std::time::Instant;

use cuda_api::cuda_api;
use cuda_api::cufile::{BufferMut, CUfileError, cuFileStreamDeregister};
use cuda_api::driver::{CUstream, PinnedBuffer, RecordedGraph};
use cuda_api_tests::{block_on, poll_once};

use super::*;

#[rustfmt::skip]
#[cuda_api(lib="cufile", status=CUfileError, min_version="12.2")]
unsafe extern "C" fn cuFileStreamRegister(stream: CUstream, flags: c_uint) -> CUfileError;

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
            for first in [0, 1000, 2000, 3000] {
                let (read, stream) = (&read, &stream);
                scope.spawn(move || (first..first + 1000).for_each(|offset| read(stream, offset)));
            }
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_request_may_be_queued_just_as_the_one_before_it_ends() {
    let (context, _driver, file, _temporary, bytes) = sample();
    let stream = context.stream().unwrap();
    let read = |offset: usize| {
        let request = Request::read(&file, vec![0_u8; 64], .., offset as u64).unwrap();
        (request.queue(&stream).unwrap(), offset)
    };
    for offset in 0..3000 {
        let (first, start) = (read(offset), Instant::now());
        while start.elapsed() < Duration::from_micros(offset as u64 % 500) {}
        for (transfer, offset) in [first, read(offset + 1)] {
            assert_eq!(transfer.wait().unwrap().buffer, bytes[offset..][..64]);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn many_streams_have_requests_at_once() {
    let (context, _driver, file, _temporary, bytes) = sample();
    let streams = [(); 150].map(|()| context.stream().unwrap());
    let read = |(offset, stream): (usize, &Stream)| {
        let request = Request::read(&file, stream.alloc::<u8>(1 << 20).unwrap(), .., offset as u64);
        request.unwrap().queue(stream).unwrap()
    };
    for (offset, transfer) in
        Vec::from_iter(streams.iter().enumerate().map(read)).into_iter().enumerate()
    {
        assert!(transfer.wait().unwrap().buffer.to_vec().unwrap() == bytes[offset..][..1 << 20]);
    }
    // The idle streams have not taken all of cuFile's own buffers.
    let mut buffer = DeviceBuffer::<u8>::zeroed(&context, SIZE).unwrap();
    assert_eq!(file.read_at(&mut buffer, .., 0).unwrap(), SIZE);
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
fn a_request_may_begin_anywhere_in_a_buffer() {
    fn read<B: BufferMut + 'static>(file: &File, stream: &Stream, buffer: B) -> B {
        let completed =
            Request::read(file, buffer, 5..5000, 3).unwrap().queue(stream).unwrap().wait().unwrap();
        assert_eq!(completed.result.unwrap(), 4995);
        completed.buffer
    }

    let (context, driver, file, _temporary, bytes) = sample();
    let (stream, expected) =
        (context.stream().unwrap(), [&[0; 5], &bytes[3..4998], &[0; 9]].concat());
    let buffer = || DeviceBuffer::<u8>::zeroed(&context, 5009).unwrap();
    assert!(read(&file, &stream, vec![0_u8; 5009]) == expected);
    let host = Registered::new(&driver, vec![0_u8; 5009]).unwrap();
    assert!(*read(&file, &stream, host) == expected);
    let pinned =
        Registered::new(&driver, PinnedBuffer::<u8>::zeroed(&context, 5009).unwrap()).unwrap();
    assert!(read(&file, &stream, pinned)[..] == expected);
    assert!(read(&file, &stream, buffer()).to_vec().unwrap() == expected);
    assert!(
        read(&file, &stream, Registered::new(&driver, buffer()).unwrap()).to_vec().unwrap()
            == expected
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_refused_request_leaves_the_streams_other_transfers_alone() {
    let (context, driver, file, temporary, bytes) = sample();
    let (stream, kernels) = (context.stream().unwrap(), Kernels::load(&context).unwrap());
    let read_only = File::register(&driver, fs::File::open(&temporary).unwrap()).unwrap();
    let shared = DeviceBuffer::<u8>::zeroed(&context, 8192).unwrap().into_shared();
    let _head = Registered::new(&driver, shared.slice_shared(..4096)).unwrap();
    let read = || Request::read(&file, vec![0_u8; 100], .., 0).unwrap().queue(&stream).unwrap();
    // The first transfer is slow to queue, so the stream would have caught up.
    read().wait().unwrap().result.unwrap();
    for (target, len, code) in [(&read_only, 4096, 5019), (&file, 8192, 5016)] {
        kernels.spin(&stream, Duration::from_millis(50), 1).unwrap();
        let before = read();
        let refused = Request::write(target, shared.slice_shared(..len), .., 0).unwrap();
        assert_eq!(refused.queue(&stream).unwrap_err().code(), Some(code));
        for transfer in [before, read()] {
            assert_eq!(transfer.wait().unwrap().buffer, bytes[..100]);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_transfer_on_another_stream_does_not_end_a_capture() {
    let (context, _driver, file, _temporary, bytes) = sample();
    let [captured, other] = [(); 2].map(|()| context.stream().unwrap());
    let buffer = DeviceBuffer::<u8>::zeroed(&context, SIZE).unwrap();
    let (request, mut transfer) = (Request::read(&file, buffer, .., 0).unwrap(), None);
    Graph::capture(&captured, |_| request.queue(&other).map(|it| transfer = Some(it))).unwrap();
    assert!(transfer.unwrap().wait().unwrap().buffer.to_vec().unwrap() == bytes);
}
