//! Releases that were put off neither pile up, nor make an innocent call wait for a host function.

#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use cuda_api::driver::*;
use cuda_api_tests::Case;
use cuda_api_tests::simulator::{self, context, live};

fn simulated(body: impl FnOnce()) {
    Case::new().simulated().run(|_| {
        simulator::reset(0);
        body();
        simulator::finish(&[]);
    });
}

fn stream(context: &Context) -> Stream {
    Stream::with_flags(context, CUstream_flags::CU_STREAM_NON_BLOCKING, 0).unwrap()
}

fn byte(context: &Context) -> DeviceBuffer<u8> {
    DeviceBuffer::zeroed(context, 1).unwrap()
}

fn drop_on(stream: &Stream, value: impl Send + 'static) -> HostCall<()> {
    let work = move || {
        drop(value);
        Ok(())
    };
    stream.call_host(work).unwrap()
}

/// Drops `value` in a host function, and makes no call that would release it.
fn leave_queued(stream: &Stream, value: impl Send + 'static) {
    let call = drop_on(stream, value);
    simulator::drain();
    while !call.is_done().unwrap() {}
}

#[test]
fn a_pipeline_holds_a_bounded_amount() {
    simulated(|| {
        simulator::hold();
        let (context, mut previous) = (context(0), None);
        let stream = stream(&context);
        for _ in 0..30 {
            let call = drop_on(&stream, (byte(&context), PinnedBuffer::<u8>::zeroed(&context, 1)));
            previous.replace(call).into_iter().for_each(|call| call.wait().unwrap());
            assert!(live() < 12, "{} objects are held", live());
        }
        previous.unwrap().wait().unwrap();
    });
}

#[test]
fn a_host_function_that_comes_during_the_releases_is_not_waited_for() {
    simulated(|| {
        let context = context(0);
        let (busy, idle) = (stream(&context), stream(&context));
        leave_queued(&busy, Vec::from_iter((0..300).map(|_| byte(&context))));
        let (mutex, before) = (Arc::new(Mutex::new(7)), live());
        let held = mutex.lock().unwrap();
        thread::scope(|scope| {
            let late = scope.spawn(|| {
                while live() == before {}
                let mutex = Arc::clone(&mutex);
                busy.call_host(move || Ok(*mutex.lock().unwrap())).unwrap()
            });
            idle.synchronize().unwrap();
            drop(held);
            assert_eq!(late.join().unwrap().wait().unwrap(), 7);
        });
    });
}

#[test]
fn a_streams_wait_does_not_wait_for_another_context() {
    simulated(|| {
        let (first, second) = (context(0), context(1));
        let (here, there, buffer) = (stream(&first), stream(&second), byte(&first));
        leave_queued(&here, here.download(&buffer, 0, PinnedBuffer::zeroed(&second, 1).unwrap()));
        let mutex = Arc::new(Mutex::new(7));
        let (held, wanted) = (mutex.lock().unwrap(), Arc::clone(&mutex));
        let call = there.call_host(move || Ok(*wanted.lock().unwrap())).unwrap();
        here.synchronize().unwrap();
        drop(held);
        assert_eq!(call.wait().unwrap(), 7);
    });
}

#[test]
fn what_a_host_function_had_last_goes_when_the_context_is_used_again() {
    simulated(|| {
        simulator::hold();
        let (gate, opened) = mpsc::channel();
        let buffer = byte(&context(0));
        drop(stream(buffer.context()).call_host(move || Ok((opened.recv(), buffer))).unwrap());
        gate.send(()).unwrap();
        simulator::drain();
        let _context = context(0);
        assert_eq!(live(), 1);
    });
}

#[test]
fn a_log_listener_loses_nothing() {
    simulated(|| {
        let (first, second) = (context(0), context(1));
        let (stream, buffer) = (stream(&first), byte(&first));
        let transfer = stream.download(&buffer, 0, PinnedBuffer::zeroed(&second, 1).unwrap());
        let slot = Arc::new(Mutex::new(transfer.ok()));
        let shared = Arc::clone(&slot);
        let listen = move |_, _: &str| {
            *shared.lock().unwrap() = None;
            Ok(())
        };
        let _listener = LogListener::new(listen).unwrap();
        DeviceBuffer::<u8>::zeroed(&first, 1 << 50).unwrap_err();
        assert!(slot.lock().unwrap().is_none(), "the listener was not called");
    });
}

#[test]
fn a_drop_beside_a_capture_waits_even_on_a_full_device() {
    simulated(|| {
        simulator::hold();
        let context = context(0);
        let (captured, other, buffer) = (stream(&context), stream(&context), byte(&context));
        assert_ne!(buffer.as_raw(), 0);
        let (sender, has_run) = mpsc::channel();
        let _call = other.call_host(move || Ok(sender.send(()))).unwrap();
        simulator::fail("cuMemAlloc_v2", CUresult::CUDA_ERROR_OUT_OF_MEMORY);
        let work = |_: &Stream| {
            thread::spawn(|| drop(buffer)).join().unwrap();
            assert_eq!(has_run.try_recv(), Ok(()));
            Ok(())
        };
        Graph::capture(&captured, work).unwrap();
    });
}

/// A graph whose drop waits for a replay, and then calls `on_drop`.
fn graph_that_keeps(stream: &Stream, on_drop: fn()) -> RecordedGraph {
    struct Kept(fn());
    impl Drop for Kept {
        fn drop(&mut self) {
            self.0();
        }
    }
    let work = |stream: &Stream| {
        stream.keep_for_replay(|| Kept(on_drop));
        stream.alloc_zeroed::<u8>(1).map(drop)
    };
    let (mut graph, ()) = RecordedGraph::record(stream, work).unwrap();
    graph.replay(stream).unwrap();
    graph
}

#[test]
fn a_destructor_that_panics_later_spares_the_call_and_the_other_releases() {
    simulated(|| {
        let context = context(0);
        let stream = stream(&context);
        let values = || (graph_that_keeps(&stream, || panic!("in a destructor")), byte(&context));

        leave_queued(&stream, values());
        context.synchronize().unwrap();

        let values = values();
        let discard = |_: &Stream| {
            drop(values);
            Ok(())
        };
        Graph::capture(&stream, discard).unwrap();
    });
}

#[test]
fn a_large_copy_runs_no_destructor_on_its_helpers() {
    static THREADS: Mutex<Vec<thread::ThreadId>> = Mutex::new(Vec::new());
    simulated(|| {
        let context = context(0);
        let stream = stream(&context);
        let note = || THREADS.lock().unwrap().push(thread::current().id());
        let mut buffer = stream.alloc::<u8>(16 << 20).unwrap();
        for _ in 0..10 {
            context.memory_pool().unwrap().trim().unwrap();
            leave_queued(&stream, graph_that_keeps(&stream, note));
            stream.copy_into(&vec![1; buffer.len()], &mut buffer).unwrap();
        }
        context.synchronize().unwrap();
        assert_eq!(*THREADS.lock().unwrap(), [thread::current().id(); 10]);
    });
}
