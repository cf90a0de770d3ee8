//! Calls on other threads during a capture.

#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use cuda_api::Result;
use cuda_api::driver::{
    CUlimit, CUresult, Context, DeviceBuffer, Event, Graph, PinnedBuffer, Stream,
};
use cuda_api::handle::Parent;
use cuda_api_tests::{is_timeout, set_capture_timeout};

use super::non_blocking;
use crate::ON_GPU;

scenarios!(
    others_synchronize_the_context,
    others_change_a_limit,
    others_use_the_default_stream,
    others_query_a_captured_event,
    others_copy_on_the_capturing_stream,
    others_copy_on_a_forked_stream,
    others_download_on_the_capturing_stream,
    a_capture_that_joins_a_waiting_thread_ends,
    a_call_within_a_call_goes_before_a_capture_that_waits_for_it,
);

/// The simulator notices the first overlap. A GPU takes seconds to crash from one.
const TIME: Duration = Duration::from_secs(if ON_GPU { 3 } else { 0 });
const ROUNDS: usize = 50;

/// Captures a copy and then `extra` in a loop, for as long as three threads repeat what `other` makes
/// for each.
fn race<F: FnMut() + Send>(stream: &Stream, extra: impl Fn() -> Result<()>, other: impl Fn() -> F) {
    set_capture_timeout(Duration::from_secs(60));
    let [from, mut to] = [(); 2].map(|()| word(stream.context(), 1));
    let (others, start) = ([(); 3].map(|()| other()), Instant::now());
    let (captures, mut failure) = (&AtomicUsize::new(0), None);
    thread::scope(|scope| {
        let others = others.map(|mut other| {
            scope.spawn(move || {
                (0..ROUNDS).for_each(|_| other());
                while captures.load(Relaxed) < ROUNDS || start.elapsed() < TIME {
                    other();
                }
            })
        });
        while !others.iter().all(|other| other.is_finished()) {
            let work = |stream: &Stream| stream.copy(&from, &mut to, 0).and(extra());
            // A panic here would leave the others waiting for more captures.
            failure = failure.take().or(Graph::capture(stream, work).err());
            captures.fetch_add(1, Relaxed);
        }
    });
    failure.map_or(Ok(()), Err).unwrap();
}

fn word(context: &Context, value: u32) -> DeviceBuffer<u32> {
    DeviceBuffer::from_slice(context, &[value]).unwrap()
}

fn others_synchronize_the_context(context: &Context) {
    race(&non_blocking(context), || Ok(()), || || context.synchronize().unwrap());
}

fn others_change_a_limit(context: &Context) {
    let set = |bytes| context.set_limit(CUlimit::CU_LIMIT_PRINTF_FIFO_SIZE, bytes).unwrap();
    race(&non_blocking(context), || Ok(()), || || [2 << 20, 1 << 20].into_iter().for_each(set));
}

fn others_use_the_default_stream(context: &Context) {
    let read = || {
        let own = word(context, 7);
        move || assert_eq!(own.to_vec().unwrap(), [7])
    };
    race(&Stream::new(context).unwrap(), || Ok(()), read);
}

fn others_query_a_captured_event(context: &Context) {
    let (stream, event) = (non_blocking(context), Event::new(context).unwrap());
    let query = || {
        // The driver refuses an event that went into a graph, also after the capture.
        if let Err(error) = event.is_done() {
            assert_eq!(error.status(), Some(CUresult::CUDA_ERROR_INVALID_VALUE), "{error}");
        }
    };
    race(&stream, || stream.record(&event), || query);
}

/// Each copy must really run, and not go into a graph.
fn copier(stream: &Stream) -> impl FnMut() + Send {
    let (mut from, mut to, mut value) = (word(stream.context(), 0), word(stream.context(), 0), 0);
    move || {
        value += 1;
        from.write(0, &[value]).unwrap();
        stream.copy(&from, &mut to, 0).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(to.to_vec().unwrap(), [value]);
    }
}

fn others_copy_on_the_capturing_stream(context: &Context) {
    let stream = non_blocking(context);
    race(&stream, || Ok(()), || copier(&stream));
}

fn others_copy_on_a_forked_stream(context: &Context) {
    let [stream, fork] = [(); 2].map(|()| non_blocking(context));
    let event = Event::new(context).unwrap();
    let follow = |stream: &Stream, leader: &Stream| {
        leader.record(&event).and_then(|()| stream.wait_for(&event))
    };
    race(&stream, || follow(&fork, &stream).and(follow(&stream, &fork)), || copier(&fork));
}

fn others_download_on_the_capturing_stream(context: &Context) {
    let (stream, device) = (&non_blocking(context), &word(context, 7));
    let download = || {
        let mut spare = Some(PinnedBuffer::zeroed(context, 1).unwrap());
        move || {
            let pending = stream.download(device, 0, spare.take().unwrap()).unwrap();
            let host = spare.insert(pending.wait().unwrap());
            assert_eq!(**host, [7]);
            host.fill(0);
        }
    };
    race(stream, || Ok(()), download);
}

fn a_capture_that_joins_a_waiting_thread_ends(context: &Context) {
    set_capture_timeout(Duration::from_millis(20));
    let graph = Graph::capture(&non_blocking(context), |stream| {
        let errors = thread::scope(|scope| {
            scope.spawn(|| [stream.synchronize(), context.synchronize()]).join().unwrap()
        });
        assert!(errors.iter().all(|it| it.as_ref().is_err_and(is_timeout)), "{errors:?}");
        Ok(())
    });
    graph.unwrap();
}

fn a_call_within_a_call_goes_before_a_capture_that_waits_for_it(context: &Context) {
    let stream = non_blocking(context);
    thread::scope(|scope| {
        let capturer = Parent::enter(&stream, || {
            let capturer = scope.spawn(|| Graph::capture(&stream, |_| Ok(())));
            // Nothing tells that a capture has begun to wait.
            thread::sleep(Duration::from_millis(50));
            context.synchronize().map(|()| capturer)
        });
        capturer.unwrap().join().unwrap().unwrap();
    });
}
