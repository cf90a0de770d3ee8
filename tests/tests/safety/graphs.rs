//! What replays and awaits cost in calls, and how they meet faults.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{self, Wake, Waker};
use std::time::Duration;
use std::{fs, panic, thread};

use cuda_api::Error;
use cuda_api::driver::*;
use cuda_api_tests::simulator::{self, calls, context};
use cuda_api_tests::{Case, Kernels, block_on, poll_once, yield_until};

use crate::stalls::{bystander, held};

#[test]
fn a_replay_is_one_call_and_one_more_for_each_changed_launch() {
    held(|context, [stream, other, _]| {
        let kernels = Kernels::load(context).unwrap().declared;
        let (value, config) = (Parameter::new(1), LaunchConfig::for_elements(1));
        let fill = |stream: &Stream, value| {
            let mut buffer = stream.alloc(1)?;
            kernels.fill(stream, config, &mut buffer, value).map(|()| buffer)
        };
        let work = |it: &Stream| Ok::<_, Error>([fill(it, value)?, fill(it, Parameter::new(2))?]);
        let (mut graph, _results) = RecordedGraph::record(&stream, work).unwrap();
        let before = calls("");
        graph.replay(&stream).unwrap();
        assert_eq!(calls("") - before, 1);
        (0..3).for_each(|new| graph.set(value, new).unwrap());
        (0..2).for_each(|_| _ = graph.replay(&stream).unwrap());
        assert_eq!(calls("SetParams"), 1);

        graph.replay(&other).unwrap();
        let before = calls("cuEventRecord");
        graph.replay(&other).unwrap();
        assert_eq!(calls("cuEventRecord") - before, 1, "its buffers do not share an event");
    });
}

#[test]
fn recording_updating_and_dropping_wait_for_nothing() {
    held(|context, [stream, ..]| {
        let (mut buffer, busy) = (stream.alloc::<u8>(2).unwrap(), bystander(&stream));
        let mut work =
            |stream: &Stream| stream.copy_into(&stream.alloc_from(&[1, 2])?, &mut buffer);
        let (mut graph, ()) = RecordedGraph::record(&stream, &mut work).unwrap();
        graph.replay(&stream).unwrap();
        graph.update(&stream, work).unwrap();
        graph.replay(&stream).unwrap();
        drop((graph, context.alloc_pinned_from(&[9_u8; 2]).unwrap()));
        assert!(!busy.is_done().unwrap());
        assert_eq!((buffer.to_vec().unwrap(), calls("Instantiate")), (vec![1, 2], 1));
    });
}

#[test]
fn recording_a_copy_from_a_slice_again_and_again_pins_no_more_memory() {
    held(|_, [stream, ..]| {
        let mut buffer = stream.alloc::<u8>(2).unwrap();
        let mut work = |stream: &Stream| stream.copy_into(&[1, 2], &mut buffer);
        let (mut graph, ()) = RecordedGraph::record(&stream, &mut work).unwrap();
        for round in 0..100 {
            graph.replay(&stream).unwrap().wait().unwrap();
            match round % 2 {
                0 => graph.update(&stream, &mut work).unwrap(),
                _ => graph = RecordedGraph::record(&stream, &mut work).unwrap().0,
            }
        }
        assert_eq!(calls("cuMemHostAlloc"), 2);
    });
}

#[test]
fn pinning_in_a_recording_frees_what_was_put_off_although_a_host_function_is_outstanding() {
    held(|context, [stream, other, _]| {
        let exposed = context.alloc_pinned::<u8>(1).unwrap();
        exposed.as_raw();
        let drop_it = move || {
            drop(exposed);
            Ok(())
        };
        let (dropping, _busy) = (stream.call_host(drop_it), other.call_host(|| Ok(())));
        dropping.unwrap().wait().unwrap();
        assert_eq!(calls("cuMemFreeHost"), 0);
        RecordedGraph::record(&stream, |stream| stream.alloc_from(&[1_u8])).unwrap();
        assert_eq!(calls("cuMemFreeHost"), 1);
    });
}

#[test]
fn what_was_kept_for_replay_is_dropped_only_after_the_replays() {
    struct Witness(Stream);
    impl Drop for Witness {
        fn drop(&mut self) {
            assert!(self.0.is_done().unwrap(), "a replay is still running");
        }
    }

    held(|_, [stream, ..]| {
        let work = |private: &Stream| {
            private.keep_for_replay(|| Witness(stream.clone()));
            private.alloc_zeroed::<u8>(1).map(drop)
        };
        let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
        for _ in 0..2 {
            graph.replay(&stream).unwrap();
            graph.update(&stream, work).unwrap();
        }
        graph.replay(&stream).unwrap();
    });
}

#[test]
fn cancelling_a_transfer_of_any_pinned_memory_waits_for_nothing() {
    held(|context, [stream, ..]| {
        let mut whole = context.alloc_pinned_from(&[1_u8, 2]).unwrap();
        let sources = [PinnedBuffer::from_slice(context, &[3]).unwrap(), whole.split_off(1)];
        let (mut values, busy) = (stream.alloc::<u8>(2).unwrap(), bystander(&stream));
        for (source, target) in sources.into_iter().zip(values.chunks_mut(1)) {
            drop(stream.try_upload(source, target).unwrap().into_future());
        }
        drop(whole);
        assert!(!busy.is_done().unwrap());
        assert_eq!(values.to_vec().unwrap(), [3, 2]);
    });
}

#[test]
fn a_graph_stays_within_its_context() {
    held(|_, [stream, ..]| {
        let elsewhere = context(1).stream().unwrap();
        let (mut graph, ()) = RecordedGraph::record(&stream, |_| Ok::<_, Error>(())).unwrap();
        let pinned = || elsewhere.context().alloc_pinned::<u8>(1);
        let errors = [
            graph.replay(&elsewhere).unwrap_err(),
            graph.update(&elsewhere, |_| Ok::<_, Error>(())).unwrap_err(),
            graph.update(&stream, |_| elsewhere.alloc::<u8>(1)).unwrap_err(),
            graph.update(&stream, |it| it.upload(pinned()?, &mut it.alloc(1)?, 0)).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| error.to_string().contains("context")), "{errors:?}");
    });
}

#[test]
fn work_on_a_green_context_is_never_updated_in_place() {
    held(|context, [plain, ..]| {
        let green = context.split(2).unwrap().0.stream().unwrap();
        let mut buffer = plain.alloc::<u8>(1).unwrap();
        let mut fill = |stream: &Stream| stream.fill(&mut buffer, 1);
        let (mut graph, ()) = RecordedGraph::record(&plain, &mut fill).unwrap();
        graph.update(&plain, &mut fill).unwrap();
        assert_eq!(calls("cuGraphExecUpdate"), 1);

        let mut replay = |it: &Stream| graph.replay(it).map(drop);
        let (mut parent, ()) = RecordedGraph::record(&plain, &mut replay).unwrap();
        for stream in [&green, &green, &plain] {
            graph.update(stream, &mut fill).unwrap();
            parent.update(&plain, |it| graph.replay(it).map(drop)).unwrap();
        }
        assert_eq!(calls("cuGraphExecUpdate"), 1);
    });
}

#[test]
fn an_update_in_place_keeps_the_values_of_the_first_recording_only() {
    held(|_, [stream, ..]| {
        let (values, mut buffer) = ([(); 3].map(Arc::new), stream.alloc::<u8>(1).unwrap());
        let mut work = |stream: &Stream, index: usize| {
            stream.keep_for_replay(|| Arc::clone(&values[index]));
            stream.fill(&mut buffer, 1)
        };
        let (mut graph, ()) = RecordedGraph::record(&stream, |it| work(it, 0)).unwrap();
        (1..3).for_each(|index| graph.update(&stream, |it| work(it, index)).unwrap());
        assert_eq!(values.each_ref().map(Arc::strong_count), [2, 1, 2]);
        drop(graph);
        assert_eq!(values.each_ref().map(Arc::strong_count), [1, 1, 1]);
    });
}

#[test]
fn a_graph_whose_update_failed_halfway_is_not_replayed() {
    held(|_, [stream, ..]| {
        let work = |stream: &Stream| stream.alloc_zeroed::<u8>(1);
        let (mut graph, _) = RecordedGraph::record(&stream, work).unwrap();
        for function in ["cuGraphExecUpdate", "cuGraphInstantiateWithFlags"] {
            simulator::fail_nth(function, 1, CUresult::CUDA_ERROR_OUT_OF_MEMORY);
        }
        graph.update(&stream, work).unwrap_err();
        assert!(graph.replay(&stream).unwrap_err().to_string().contains("update it again"));
        let zero = graph.update(&stream, work).unwrap();
        graph.replay(&stream).unwrap();
        assert_eq!(zero.to_vec().unwrap(), [0]);
    });
}

#[test]
fn a_fault_wakes_every_task_with_its_error() {
    Case::new().simulated().run(|_| {
        simulator::hold();
        let stream = context(0).stream().unwrap();
        let (buffer, pinned) = (stream.alloc::<u8>(1).unwrap(), stream.context().alloc_pinned(1));
        let download = stream.try_download(&buffer, pinned.unwrap()).unwrap();
        let (call, done) = (stream.call_host(|| Ok(())).unwrap(), stream.done());
        simulator::fault_after(200);
        let errors = thread::scope(|scope| {
            let tasks = [
                scope.spawn(|| block_on(download).unwrap_err()),
                scope.spawn(|| block_on(call).unwrap_err()),
                scope.spawn(|| block_on(done).unwrap_err()),
            ];
            tasks.map(|task| task.join().unwrap())
        });
        assert!(errors.iter().all(Error::is_sticky), "{errors:?}");
    });
}

#[test]
fn a_waker_whose_panic_panics_again_does_not_end_the_watching() {
    struct Payload;
    impl Drop for Payload {
        fn drop(&mut self) {
            panic!("again");
        }
    }
    struct Panicking(mpsc::Sender<()>);
    impl Wake for Panicking {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
            panic::panic_any(Payload);
        }
    }
    held(|_, [stream, ..]| {
        let (sender, woken) = mpsc::channel();
        let waker = Waker::from(Arc::new(Panicking(sender)));
        let _work = stream.alloc_zeroed::<u8>(1).unwrap();
        let mut futures = [stream.done(), stream.done()];
        for future in &mut futures {
            assert!(Pin::new(future).poll(&mut task::Context::from_waker(&waker)).is_pending());
        }
        simulator::drain();
        (0..2).for_each(|_| woken.recv_timeout(Duration::from_secs(30)).unwrap());
    });
}

#[test]
fn the_watching_thread_rests_and_then_ends_once_nothing_is_pending() {
    held(|context, [stream, ..]| {
        let is_there = || {
            let mut tasks = fs::read_dir("/proc/self/task").unwrap();
            tasks.any(|it| {
                fs::read(it.unwrap().path().join("comm")).is_ok_and(|it| it == b"cuda-await\n")
            })
        };
        let event = Event::new(context).unwrap();
        for forgets in [false, true] {
            let event = bystander(&stream);
            let mut future = event.done();
            assert!(poll_once(&mut future).is_pending());
            let queries = calls("cuEventQuery");
            yield_until(|| calls("cuEventQuery") >= queries + 10);
            assert!(is_there());
            if forgets {
                std::mem::forget(future)
            } else {
                drop(future)
            }
            drop(event);
            let queries = calls("cuEventQuery");
            while is_there() {
                thread::sleep(Duration::from_millis(20));
            }
            assert_eq!(calls("cuEventQuery"), queries);
        }
        block_on(event.done()).unwrap();
    });
}
