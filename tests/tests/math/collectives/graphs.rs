//! Communicators that a graph has recorded.

use std::sync::{Mutex, mpsc};

use cuda_api_tests::drop_in_host_function;

use super::*;

#[test]
fn work_follows_a_group_on_two_streams() {
    Case::new().simulated_math(13).run(|_| {
        simulator::punish_races();
        let [first, second] = [0, 0].map(|device| simulator::context(device).stream().unwrap());
        let rank = first_of_two(&first, SOON).unwrap();
        let [mut from, mut to, mut copy] = [1, 2, 2].map(|len| first.alloc::<u8>(len).unwrap());
        for last in [&first, &second] {
            let mut work = |first: &Stream| {
                let (mut group, (left, right)) = (Group::new(), to.split_at_mut(1));
                group.all_reduce(&rank, first, &from, left, Sum)?;
                group.all_reduce(&rank, &second, &from, right, Sum)?;
                group.submit()?;
                last.copy_into(&to, &mut copy)?;
                last.fill(&mut from, 1)
            };
            work(&first).unwrap();
            RecordedGraph::record(&first, work).unwrap().0.replay(&first).unwrap().wait().unwrap();
        }
        assert_eq!(from.to_vec().unwrap(), [1]);
    });
}

#[test]
fn a_graph_is_not_replayed_after_an_abort() {
    Case::new().simulated_math(13).run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let rank = first_of_two(&stream, SOON).unwrap();
        let mut values = stream.alloc::<u8>(1).unwrap();
        let work = |stream: &Stream| rank.all_reduce_in_place(stream, &mut values, Sum);
        let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
        graph.replay(&stream).unwrap();
        rank.abort().unwrap();
        assert_eq!(graph.replay(&stream).unwrap_err().to_string(), "the communicator was aborted");
        yield_until(|| count_aborted().unwrap() == 1);
    });
}

#[test]
fn the_host_gets_no_memory_that_a_failed_call_may_yet_use() {
    Case::new().simulated_math(13).run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let rank = first_of_two(&stream, SOON).unwrap();
        let mut values = RegisteredBuffer::new(&stream, vec![0_u8]).unwrap();
        let work = |stream: &Stream| rank.all_reduce_in_place(stream, &mut values, Sum);
        // An abort cannot wait for NCCL while a graph has the communicator.
        let _graph = RecordedGraph::record(&stream, work).unwrap();
        report_state(ncclResult_t::ncclInProgress).unwrap();
        rank.all_reduce_in_place(&stream, &mut values, Sum).unwrap_err();
        assert!(values.on_host().unwrap_err().to_string().contains("may yet use the buffer"));
        values.into_inner().unwrap_err();
    });
}

#[test]
fn an_abort_that_was_not_waited_for_still_counts_once_the_graph_is_gone() {
    Case::new().simulated_math(13).run(|_| {
        let [stream, other] = [0, 0].map(|device| simulator::context(device).stream().unwrap());
        let rank = first_of_two(&stream, SOON).unwrap();
        let work = |it: &Stream| rank.all_reduce_in_place(it, &mut it.alloc::<u8>(1)?, Sum);
        let (mut graph, ()) = RecordedGraph::record(&other, work).unwrap();
        let mut values = RegisteredBuffer::new(&stream, vec![0_u8]).unwrap();
        report_state(ncclResult_t::ncclInProgress).unwrap();
        stall_next_call().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| rank.all_reduce_in_place(&stream, &mut values, Sum).unwrap_err());
            yield_until(|| is_stalled().unwrap() == 1);
            scope.spawn(|| rank.abort().unwrap());
            yield_until(|| graph.replay(&other).is_err());
            drop(graph);
            resume_call().unwrap();
        });
        assert!(values.on_host().unwrap_err().to_string().contains("may yet use the buffer"));
    });
}

#[test]
fn a_recording_has_its_communicator_to_itself() {
    Case::new().simulated_math(13).run(|_| {
        let [stream, other] = [0, 0].map(|device| simulator::context(device).stream().unwrap());
        let rank = first_of_two(&stream, SOON).unwrap();
        let work = |it: &Stream| rank.all_reduce_in_place(it, &mut it.alloc::<u8>(1)?, Sum);
        cuda_api::driver::set_capture_timeout(SOON);
        let meanwhile = || elsewhere(|| work(&other));
        let (_graph, result) =
            RecordedGraph::record(&stream, |it| work(it).map(|()| meanwhile())).unwrap();
        assert!(is_timeout(&result.unwrap_err()));
        work(&other).unwrap();
    });
}

/// Gives `body` a rank, a graph that uses it, and a stream. NCCL ends a rank only once its graphs are gone.
fn recorded(body: impl FnOnce(Communicator, RecordedGraph, &Stream)) {
    recorded_alone(|rank, graph, stream| body(rank, graph, &stream));
}

/// The same, where nothing but these three holds the context.
fn recorded_alone(body: impl FnOnce(Communicator, RecordedGraph, Stream)) {
    Case::new().simulated_math(13).run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let rank = first_of_two(&stream, SOON).unwrap();
        let work = |it: &Stream| rank.all_reduce_in_place(it, &mut it.alloc::<u8>(1)?, Sum);
        let (graph, ()) = RecordedGraph::record(&stream, work).unwrap();
        body(rank, graph, stream);
        yield_until(|| count_aborted().unwrap() + count_destroyed().unwrap() == 1);
    });
}

#[test]
fn an_abort_does_not_wait_for_a_graph_whose_release_is_put_off() {
    let abort = |rank: &Communicator| {
        assert_eq!(simulator::calls("cuGraphExecDestroy"), 0);
        require_aborts(2)?;
        rank.abort().and(require_aborts(0))
    };
    recorded(|rank, graph, stream| {
        let _call = drop_in_host_function(stream, graph);
        abort(&rank).unwrap();
    });
    for is_elsewhere in [false, true] {
        recorded(|rank, graph, stream| {
            let work = |_: &Stream| {
                if is_elsewhere {
                    thread::spawn(|| drop(graph)).join().unwrap()
                } else {
                    drop(graph)
                }
                abort(&rank)
            };
            RecordedGraph::record(stream, work).unwrap();
        });
    }
}

#[test]
fn the_last_drop_waits_for_an_abort_that_a_graph_held_up() {
    for is_graph_last in [false, true] {
        recorded(|rank, graph, _| {
            require_aborts(2).unwrap();
            rank.abort().unwrap();
            let (release, was_released) = mpsc::channel();
            thread::spawn(move || {
                thread::sleep(SOON * 5);
                release.send(()).ok();
                require_aborts(0)
            });
            if is_graph_last {
                drop((rank, graph))
            } else {
                drop((graph, rank))
            }
            was_released.try_recv().unwrap();
        });
    }
}

#[test]
fn an_abort_that_is_its_contexts_last_holder_does_not_wait_for_itself() {
    recorded_alone(|rank, graph, stream| {
        require_aborts(2).unwrap();
        rank.abort().unwrap();
        drop(rank);
        drop((drop_in_host_function(&stream, graph), stream));
        require_aborts(0).unwrap();
        // A capture would time out if the releases held the context up.
        thread::sleep(SOON * 5);
        Graph::capture(&simulator::context(0).stream().unwrap(), |_| Ok(())).unwrap();
    });
}

#[test]
fn a_communicators_drop_ends_it_although_its_graphs_release_was_put_off() {
    recorded(|rank, graph, stream| {
        let _call = drop_in_host_function(stream, graph);
        drop(rank);
        assert_eq!((simulator::calls("cuGraphExecDestroy"), count_destroyed().unwrap()), (1, 1));
    });
}

#[test]
fn a_communicator_ends_after_a_graph_whose_release_is_put_off() {
    recorded(|rank, graph, stream| {
        stall_next_call().unwrap();
        let destroyed_by_then = thread::spawn(|| {
            yield_until(|| is_stalled().unwrap() == 1);
            let destroyed = simulator::calls("cuGraphExecDestroy");
            resume_call().map(|()| destroyed)
        });
        let work = |_: &Stream| {
            drop(graph);
            thread::spawn(|| drop(rank)).join().unwrap();
            Ok::<_, cuda_api::Error>(())
        };
        let _other = RecordedGraph::record(stream, work).unwrap();
        assert_eq!(destroyed_by_then.join().unwrap().unwrap(), 1);
    });
}

struct OnDrop(Mutex<Box<dyn FnMut() + Send>>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.lock().unwrap()()
    }
}

fn on_drop(work: impl FnMut() + Send + 'static) -> OnDrop {
    OnDrop(Mutex::new(Box::new(work)))
}

/// A batch of releases has taken the graph's, and one before it drops a buffer, which catches up too.
#[test]
fn a_nested_release_does_not_end_a_communicator_before_its_graph() {
    recorded(|rank, mut graph, stream| {
        let [(pause, paused), (take, taken), (finish, finished)] =
            [(); 3].map(|()| mpsc::channel());
        let (report, ended_early) = mpsc::channel();
        let kept = (
            on_drop(move || take.send(()).map(|()| finished.recv().unwrap()).unwrap()),
            DeviceBuffer::<u8>::zeroed(stream.context(), 1).unwrap(),
            on_drop(move || report.send(count_destroyed().unwrap()).unwrap()),
        );
        let work = |it: &Stream| {
            it.keep_for_replay(|| kept);
            it.alloc_zeroed::<u8>(1).map(drop)
        };
        let (mut earlier, ()) = RecordedGraph::record(stream, work).unwrap();
        earlier.replay(stream).unwrap().wait().unwrap();
        let work = |it: &Stream| {
            it.keep_for_replay(|| {
                on_drop(move || pause.send(()).map(|()| taken.recv().unwrap()).unwrap())
            });
            rank.all_reduce_in_place(it, &mut it.alloc::<u8>(1)?, Sum)
        };
        graph.update(stream, work).unwrap();
        drop(rank);
        let work = move || {
            drop((earlier, graph));
            Ok(finish.send(()).is_ok())
        };
        let _call = stream.call_host(work).unwrap();
        paused.recv().unwrap();
        DeviceBuffer::<u8>::zeroed(stream.context(), 1).unwrap();
        assert_eq!(ended_early.recv().unwrap(), 0);
    });
}
