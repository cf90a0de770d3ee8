//! The driver's Rust API under faults that a real GPU does not give on demand.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{mem, ptr, thread};

use cuda_api::driver::{
    CUresult, Context, Device, DeviceBuffer, Event, Graph, Kernel, KernelArg, LaunchConfig, Linker,
    Module, PinnedBuffer, Stream, cuCtxGetCurrent,
};
use cuda_api::{Error, ErrorKind};
use cuda_api_tests::simulator::{self, context, live};
use cuda_api_tests::{Case, CountingAllocator, elsewhere};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Runs `body` on a simulated GPU, and checks how many of its resources were never released.
fn leaking(expected: usize, body: impl FnOnce(&Context)) {
    Case::new().simulated().run(|_| {
        body(&context(0));
        assert_eq!(live(), expected);
    });
}

fn module(context: &Context) -> Module {
    Module::load(context, &simulator::kernels()).unwrap()
}

#[test]
fn buffers_check_their_bounds() {
    leaking(0, |context| {
        let mut buffer = DeviceBuffer::<u32>::zeroed(context, 4).unwrap();
        buffer.write(1, &[7, 8]).unwrap();
        buffer.write(4, &[]).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [0, 7, 8, 0]);
        assert_eq!(
            buffer.write(3, &[1, 2]).unwrap_err().to_string(),
            "2 elements at offset 3 do not fit a buffer of 4"
        );
        assert_eq!(
            buffer.read(usize::MAX, &mut [0]).unwrap_err().kind(),
            ErrorKind::InvalidArgument
        );
        assert_eq!(
            DeviceBuffer::<u32>::zeroed(context, usize::MAX / 2).unwrap_err().kind(),
            ErrorKind::InvalidArgument
        );
        assert_eq!(DeviceBuffer::<u32>::zeroed(context, 1 << 40).unwrap_err().code(), Some(2));
        assert_eq!(
            DeviceBuffer::<u32>::from_slice(context, &[]).unwrap().to_vec().unwrap(),
            [0_u32; 0]
        );
        assert_eq!(*PinnedBuffer::<u32>::zeroed(context, 0).unwrap(), [0_u32; 0]);
        assert_eq!(*PinnedBuffer::<u32>::zeroed(context, 2).unwrap(), [0, 0]);
    });
}

#[test]
fn children_keep_their_parents_alive() {
    Case::new().simulated().run(|_| {
        let kernel = module(&context(0)).kernel("scale").unwrap();
        assert_eq!(live(), 2);
        drop(kernel);
        assert_eq!(live(), 0);
    });
}

#[test]
fn raw_handles_go_out_and_come_back() {
    leaking(0, |context| {
        let (buffer, stream) = (
            DeviceBuffer::from_slice(context, &[5_u8]).unwrap().into_raw(),
            Stream::new(context).unwrap().into_raw(),
        );
        assert_eq!(live(), 3);
        // SAFETY: both handles were just given up, and the borrowed one goes first.
        unsafe {
            Stream::borrow_raw(&Context::borrow_raw(context.as_raw()), stream)
                .synchronize()
                .unwrap();
            Stream::from_raw(context, stream).synchronize().unwrap();
            assert_eq!(DeviceBuffer::<u8>::from_raw(context, buffer, 1).to_vec().unwrap(), [5]);
        }
        let kernel = module(context).kernel("scale").unwrap();
        // SAFETY: `kernel` keeps it loaded.
        drop(unsafe { Kernel::borrow_raw(context, kernel.as_raw()) });
        assert_eq!(live(), 2);
    });
}

#[test]
fn any_thread_works_and_keeps_its_own_context() {
    leaking(0, |first| {
        let (stream, kernel) =
            (Stream::new(first).unwrap(), module(first).kernel("scale").unwrap());
        let mut values = DeviceBuffer::from_slice(first, &[1.0_f32]).unwrap();
        let mut double = |stream: &Stream| {
            // SAFETY: these are the kernel's parameters.
            unsafe {
                stream.launch(&kernel, LaunchConfig::for_elements(1), (&mut values, 2.0_f32, 1_u8))
            }
            .unwrap();
        };
        elsewhere(|| double(&stream));
        let second = context(1);
        second
            .run(|| {
                double(&stream);
                double(&Stream::legacy(first));
                assert_eq!(first.device()?, Device::get(0)?);
                let mut current = ptr::null_mut();
                // SAFETY: the output is valid.
                unsafe { cuCtxGetCurrent(&mut current) }
                    .map(|()| assert_eq!(current, second.as_raw()))
            })
            .unwrap();
        assert_eq!(thread::spawn(move || values.to_vec()).join().unwrap().unwrap(), [8.0]);
    });
}

#[test]
fn a_launch_allocates_nothing() {
    leaking(0, |context| {
        let (stream, kernel) =
            (Stream::new(context).unwrap(), module(context).kernel("scale").unwrap());
        let (values, config) = (
            DeviceBuffer::from_slice(context, &[1.0_f32, 2.0]).unwrap(),
            LaunchConfig::for_elements(2),
        );
        // SAFETY: these are the kernel's parameters.
        unsafe {
            stream
                .launch(&kernel, config, &[&&values as &dyn KernelArg, &3.0_f32, &2_u8][..])
                .unwrap();
            assert_eq!(
                CountingAllocator::count(|| stream
                    .launch(&kernel, config, (&values, 2.0_f32, 1_u8))
                    .unwrap()),
                0
            );
        }
        assert_eq!(values.to_vec().unwrap(), [6.0, 6.0]);
        assert!(module(context).kernel("scael").unwrap_err().to_string().contains("`scael`"));
    });
}

#[test]
fn an_event_is_pending_done_or_failed() {
    leaking(0, |context| {
        let (stream, spin) =
            (Stream::new(context).unwrap(), module(context).kernel("spin").unwrap());
        let [start, end] = [(); 2].map(|()| Event::new(context).unwrap());
        assert!(end.is_done().unwrap());
        simulator::hold();
        stream.record(&start).unwrap();
        // SAFETY: that is the kernel's parameter.
        unsafe { stream.launch(&spin, LaunchConfig::for_elements(1), (1_500_000_u32,)) }.unwrap();
        stream.record(&end).unwrap();
        assert!(!end.is_done().unwrap());
        assert_eq!(end.elapsed_since(&start).unwrap_err().code(), Some(600));
        simulator::drain();
        assert!(end.is_done().unwrap());
        assert_eq!(end.elapsed_since(&start).unwrap(), Duration::from_micros(1500));
        simulator::fail("cuEventQuery", CUresult::CUDA_ERROR_ILLEGAL_ADDRESS);
        assert!(end.is_done().unwrap_err().is_sticky());
    });
}

#[test]
fn the_first_error_survives_drops_while_unwinding() {
    leaking(6, |context| {
        let payload = catch_unwind(|| {
            let stream = Stream::new(context).unwrap();
            let _owned = (
                Event::new(context),
                module(context),
                PinnedBuffer::<u8>::zeroed(context, 1),
                DeviceBuffer::<u8>::zeroed(context, 1),
            );
            simulator::fault_after(0);
            std::panic::panic_any(stream.synchronize().unwrap_err());
        });
        let error: Box<Error> = payload.unwrap_err().downcast().unwrap();
        assert!(error.is_sticky() && !error.is_unavailable());
        assert!(
            error.to_string().starts_with(
                "cuStreamSynchronize failed: CUDA_ERROR_LAUNCH_FAILED (719): simulated; this error is sticky"
            ),
            "{error}"
        );
    });
}

#[test]
fn host_memory_comes_back_only_after_a_successful_wait() {
    // The forgotten buffer and its event, the buffers of two failed waits, and the context that they hold.
    leaking(5, |context| {
        let (stream, mut device) =
            (Stream::new(context).unwrap(), DeviceBuffer::<u8>::zeroed(context, 3).unwrap());
        let host = || PinnedBuffer::from_slice(context, &[1, 2]).unwrap();
        let back = stream.upload(host(), &mut device, 1).unwrap().wait().unwrap();
        assert_eq!(*stream.download(&device, 0, back).unwrap().wait().unwrap(), [0, 1]);
        assert_eq!(
            stream.upload(host(), &mut device, 2).unwrap_err().kind(),
            ErrorKind::InvalidArgument
        );
        drop(stream.upload(host(), &mut device, 0));
        assert_eq!(live(), 3);

        mem::forget(stream.upload(host(), &mut device, 0));
        simulator::fail("cuEventSynchronize", CUresult::CUDA_ERROR_UNKNOWN);
        assert_eq!(
            stream.upload(host(), &mut device, 0).unwrap().wait().unwrap_err().code(),
            Some(999)
        );
        drop(stream.upload(host(), &mut device, 0));
    });
}

#[test]
fn a_capture_always_ends() {
    leaking(0, |context| {
        let (stream, capturing) = (Stream::new(context).unwrap(), simulator::captures);
        Graph::capture(
            &stream,
            |_| if capturing() == 1 { Ok(()) } else { panic!("not capturing") },
        )
        .unwrap();
        let error = Graph::capture(&stream, |_| Err(Error::invalid_argument("mine"))).unwrap_err();
        assert_eq!((error.to_string(), capturing()), ("mine".into(), 0));
        assert!(
            catch_unwind(AssertUnwindSafe(|| Graph::capture(&stream, |_| panic!("mine")))).is_err()
        );
        assert_eq!(capturing(), 0);
    });
}

#[test]
fn a_stream_copies_only_its_own_contexts_memory() {
    leaking(0, |first| {
        let [mut ours, mut theirs] =
            [first, &context(1)].map(|context| DeviceBuffer::<u8>::zeroed(context, 1).unwrap());
        let (stream, host) =
            (Stream::new(first).unwrap(), || PinnedBuffer::zeroed(first, 1).unwrap());
        for error in [
            stream.copy(&ours, &mut theirs, 0).unwrap_err(),
            stream.copy(&theirs, &mut ours, 0).unwrap_err(),
            stream.upload(host(), &mut theirs, 0).unwrap_err(),
            stream.download(&theirs, 0, host()).unwrap_err(),
        ] {
            assert_eq!(error.to_string(), "the buffer and the stream are in different contexts");
        }
    });
}

#[test]
fn a_capture_refuses_a_transfer() {
    leaking(0, |context| {
        let (stream, device) =
            (Stream::new(context).unwrap(), DeviceBuffer::<u8>::zeroed(context, 1).unwrap());
        let host = PinnedBuffer::zeroed(context, 1).unwrap();
        let captured =
            Graph::capture(&stream, |stream| stream.download(&device, 0, host).map(drop));
        assert_eq!(captured.unwrap_err().kind(), ErrorKind::InvalidArgument);
    });
}

#[test]
fn success_without_an_address_is_an_error() {
    leaking(0, |context| {
        simulator::fail("cuMemHostAlloc", CUresult::CUDA_SUCCESS);
        assert_eq!(
            PinnedBuffer::<u8>::zeroed(context, 1).unwrap_err().to_string(),
            "cuMemHostAlloc failed: it reported success, but gave a null pointer"
        );
    });
}

#[test]
fn a_linker_moves_between_threads_until_its_handle_is_taken() {
    leaking(0, |context| {
        let (mut linker, code) = (Linker::new(context).unwrap(), simulator::kernels());
        linker.add(&code, "here").unwrap();
        thread::spawn(|| linker.link()).join().unwrap().unwrap();
        module(context);

        let mut linker = Linker::new(context).unwrap();
        assert!(!linker.as_raw().is_null());
        let error = thread::scope(|scope| scope.spawn(|| linker.add(&code, "there")).join());
        assert!(error.unwrap().unwrap_err().to_string().contains("must stay on the thread"));
        linker.add(&code, "here").unwrap();
        linker.link().unwrap();
    });
}
