//! What cuFile is given for a transfer on a stream.

use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use cuda_api_tests::yield_until;

use super::*;

/// Gives the buffer, and the offset into it that cuFile got.
fn read_past_two_bytes<B: cufile::BufferMut + 'static>(file: &File, buffer: B) -> (B, i32) {
    let stream = simulator::context(0).stream().unwrap();
    let completed = Request::read(file, buffer, 2.., 7).unwrap().queue(&stream).unwrap().wait();
    (completed.unwrap().buffer, fakes::knob(&libraries::CUFILE, "last_skip").load(SeqCst))
}

#[test]
fn a_stream_gets_an_offset_only_into_a_registered_buffer() {
    leaking([0, 0], |file| {
        let registered = Registered::new(&Driver::open().unwrap(), vec![0_u8; 4]).unwrap();
        let (registered, skip) = read_past_two_bytes(&file, registered);
        assert_eq!((&registered[..], skip), (&[0, 0, 7, 8][..], 2));
        let mut plain = registered.into_inner();
        plain.fill(1);
        assert_eq!(read_past_two_bytes(&file, plain), (vec![1, 1, 7, 8], 0));
    });
}

#[test]
fn a_transfer_shares_a_private_stream_only_with_its_own_streams_of_about_its_size() {
    leaking([0, 0], |file| {
        let context = simulator::context(0);
        let changes_the_handle = |first: (&Stream, usize), second: (&Stream, usize)| {
            let write = |(stream, size)| {
                Request::write(&file, vec![0_u8; size], .., 0).unwrap().queue(stream).unwrap()
            };
            let _first = write(first);
            set("streams", 0);
            thread::scope(|scope| scope.spawn(|| drop(write(second))).join().unwrap());
            fakes::knob(&libraries::CUFILE, "streams").load(SeqCst) == 1
        };
        let (stream, per_thread) = (context.stream().unwrap(), context.per_thread_stream());
        let [legacy, far] = [0, 1].map(|it| Stream::legacy(&simulator::context(it)));
        assert!(!changes_the_handle((&stream, 1), (&stream.clone(), 4096)));
        assert!(!changes_the_handle((&legacy, 4097), (&Stream::legacy(&context), 1 << 20)));
        assert!(changes_the_handle((&stream, 4096), (&stream, 4097)));
        assert!(changes_the_handle((&stream, 1 << 20), (&stream, (1 << 20) + 1)));
        assert!(changes_the_handle((&per_thread, 1), (&per_thread, 1)));
        assert!(changes_the_handle((&legacy, 1), (&far, 1)));
        assert!(changes_the_handle((&stream, 1), (&context.stream().unwrap(), 1)));
    });
}

#[test]
fn a_transfer_that_cufile_will_refuse_waits_for_the_older_ones() {
    leaking([0, 0], |file| {
        let (driver, context) = (Driver::open().unwrap(), simulator::context(0));
        let read_only = File::register(&driver, fs::File::open("/dev/null").unwrap()).unwrap();
        let shared = DeviceBuffer::<u8>::zeroed(&context, 8).unwrap().into_shared();
        let _middle = Registered::new(&driver, shared.slice_shared(2..4)).unwrap();
        let stream = context.stream().unwrap();
        for (file, range, waits) in [(&file, 2..4, 0), (&file, 2..5, 1), (&read_only, 0..8, 1)] {
            let request = Request::write(file, shared.clone(), range, 0).unwrap();
            let before = simulator::calls("cuStreamSynchronize");
            let _transfer = request.queue(&stream).unwrap();
            assert_eq!(simulator::calls("cuStreamSynchronize") - before, waits);
        }
    });
}

/// Has twenty threads queue a transfer each, and checks how many private streams they use.
fn crowd(file: &File, stream: impl Fn() -> Stream + Sync, expected: i32) {
    let knob = |name| fakes::knob(&libraries::CUFILE, name).load(SeqCst);
    let write = || Request::write(file, vec![0_u8; 2], .., 0).unwrap().queue(&stream()).unwrap();
    set("writes", 0);
    set("is_held", 1);
    let _transfers = thread::scope(|scope| {
        let threads = [(); 20].map(|()| scope.spawn(write));
        yield_until(|| knob("writes") >= expected);
        thread::sleep(Duration::from_millis(100));
        let at_once = knob("writes");
        set("is_held", 0);
        assert_eq!(at_once, expected);
        threads.map(|it| it.join().unwrap())
    });
    assert_eq!([knob("writes"), knob("known_streams")], [20, expected]);
}

#[test]
fn threads_use_one_private_stream_for_each_of_theirs_and_eight_at_most() {
    leaking([0, 0], |file| {
        let context = simulator::context(0);
        let shared = context.stream().unwrap();
        crowd(&file, || shared.clone(), 1);
        crowd(&file, || context.stream().unwrap(), 8);
    });
}

#[test]
fn a_request_that_a_capture_refuses_takes_no_private_stream() {
    leaking([0, 0], |file| {
        let stream = simulator::context(0).stream().unwrap();
        let request = Request::write(&file, vec![0_u8; 2], .., 0).unwrap();
        let error = Graph::capture(&stream, |it| request.queue(it).map(drop)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert_eq!(fakes::knob(&libraries::CUFILE, "known_streams").load(SeqCst), 0);
    });
}

#[test]
fn registered_streams_are_reused_and_end_with_their_context_or_the_driver() {
    leaking([0, 0], |file| {
        let known = || fakes::knob(&libraries::CUFILE, "known_streams").load(SeqCst);
        let [near, far] = [0, 1].map(simulator::context);
        let read = |context: &Context| {
            let request = Request::read(&file, vec![0_u8; 2], .., 7).unwrap();
            request.queue(&context.stream().unwrap()).unwrap()
        };
        for _ in 0..3 {
            drop([read(&near), read(&near), read(&far)]);
        }
        assert_eq!(known(), 3);
        drop(far);
        assert_eq!(known(), 2);
        drop(file);
        assert_eq!(known(), 0);

        let file = File::register(&Driver::open().unwrap(), tempfile::tempfile().unwrap()).unwrap();
        read_past_two_bytes(&file, vec![0_u8; 4]);
        assert_eq!(known(), 1);
        drop(near);
        simulator::finish(&[]);
    });
}

#[test]
fn a_request_comes_back_if_it_fails_to_start_on_its_private_stream() {
    leaking([0, 0], |file| {
        let stream = simulator::context(0).per_thread_stream();
        let request = || Request::read(&file, vec![0_u8; 2], .., 7).unwrap();
        let first = thread::scope(|scope| {
            scope.spawn(|| request().queue(&stream).unwrap()).join().unwrap()
        });
        let refused = |function, nth| {
            simulator::fail_nth(function, nth, CUresult::CUDA_ERROR_OUT_OF_MEMORY);
            let (error, request) = request().try_queue(&stream).unwrap_err().into_parts();
            assert_eq!(error.function(), Some(function));
            request.unwrap()
        };
        set("stream_error", 5030);
        let (error, unregistered) = request().try_queue(&stream).unwrap_err().into_parts();
        assert_eq!((error.function(), error.code()), (Some("cuFileStreamRegister"), Some(5030)));
        set("stream_error", 0);
        let mut requests = vec![
            unregistered.unwrap(),
            refused("cuStreamCreateWithPriority", 1),
            refused("cuStreamWaitEvent", 1),
            refused("cuEventRecord", 2),
            refused("cuStreamWaitEvent", 2),
        ];
        Graph::capture(&stream.context().stream().unwrap(), |_| {
            requests.push(refused("cuStreamWaitEvent", 2));
            Ok(())
        })
        .unwrap();
        for request in requests {
            assert_eq!(request.queue(&stream).unwrap().wait().unwrap().buffer, [7, 8]);
        }
        drop((first, stream));
        simulator::finish(&[]);
    });
}

#[test]
#[cfg(feature = "doubles")]
fn closing_the_driver_ends_a_registration_that_could_not_be_undone() {
    use cuda_api::driver::{PinnedBuffer, cuCtxGetCurrent};

    leaking([0, 1], |file| {
        let context = simulator::context(0);
        let buffer = PinnedBuffer::<u8>::zeroed(&context, 4).unwrap();
        let registered = Registered::new(&Driver::open().unwrap(), buffer).unwrap();
        // SAFETY: a failure promises no output.
        let _failure = unsafe { cuCtxGetCurrent::fail_nth(1, CUresult::CUDA_ERROR_OUT_OF_MEMORY) };
        let buffer = registered.into_inner();
        drop(file);
        let file = File::register(&Driver::open().unwrap(), tempfile::tempfile().unwrap()).unwrap();
        assert_eq!(read_past_two_bytes(&file, buffer).1, 0);
    });
}

#[test]
#[cfg(feature = "doubles")]
fn only_a_double_that_takes_the_transfer_gets_an_offset_into_any_buffer() {
    leaking([0, 0], |file| {
        // SAFETY: these doubles move no bytes, and leave the count at 0.
        unsafe {
            let _other = cufile::cuFileWriteAsync::replace(|_, _, _, _, _, _, _| unreachable!());
            assert_eq!(read_past_two_bytes(&file, vec![0_u8; 4]), (vec![0, 0, 7, 8], 0));
            let double = cufile::cuFileReadAsync::replace(|_, _, _, _, skip, _, _| {
                assert_eq!(*skip, 2);
                std::mem::zeroed()
            });
            read_past_two_bytes(&file, vec![0_u8; 4]);
            assert_eq!(double.calls(), 1);
        }
    });
}

#[test]
fn a_host_function_can_drop_a_borrowed_context_while_the_closing_driver_waits_for_it() {
    leaking([0, 0], |file| {
        let owner = Device::get(0).unwrap().as_raw();
        let mut raw = std::ptr::null_mut();
        // SAFETY: the output is valid, and the reference is never given back.
        let context = unsafe {
            cuda_api::driver::cuDevicePrimaryCtxRetain(&raw mut raw, owner).unwrap();
            Context::borrow_raw(raw)
        };
        let (stream, (gate, opened)) = (context.stream().unwrap(), mpsc::channel::<()>());
        drop(Request::read(&file, vec![0_u8; 2], .., 7).unwrap().queue(&stream).unwrap());
        set("is_held", 1);
        let host_function = move || {
            opened.recv().unwrap();
            yield_until(|| fakes::knob(&libraries::CUFILE, "is_deregistering").load(SeqCst) == 1);
            drop(context);
            set("is_held", 0);
            Ok(())
        };
        drop((stream.call_host(host_function).unwrap(), stream));
        gate.send(()).unwrap();
        drop(file);
    });
}

#[test]
#[cfg(feature = "doubles")]
fn only_a_double_that_makes_up_handles_leaves_a_transfer_on_the_programs_stream() {
    use cuda_api::driver::{cuStreamIsCapturing, cuStreamSynchronize};

    leaking([0, 0], |file| {
        let _context = simulator::context(0);
        let private_streams = || {
            read_past_two_bytes(&file, vec![0_u8; 4]);
            fakes::knob(&libraries::CUFILE, "known_streams").load(SeqCst)
        };
        // SAFETY: the one gives a valid output, and the other only counts.
        unsafe {
            let made_up = cuStreamIsCapturing::replace(|_, status| {
                status.write_bytes(0, 1);
                CUresult::CUDA_SUCCESS
            });
            assert_eq!(private_streams(), 0);
            drop(made_up);
            let _counter = cuStreamSynchronize::fail_nth(0, CUresult::CUDA_ERROR_UNKNOWN);
            assert_eq!(private_streams(), 1);
        }
    });
}
