//! NCCL refuses two ranks on one GPU, so these have one. `tests/math` has two, with a stand-in.

use std::time::Duration;
use std::{fs, thread};

use cuda_api::driver::{DeviceViewMut, Graph, RecordedGraph, Stream};
use cuda_api::libraries::NCCL;
use cuda_api::nccl::{Communicator, Group, Reduction, UniqueId};
use cuda_api_tests::{Kernels, drop_in_host_function, is_timeout, yield_until};
use half::bf16;

use super::{Sample, stream_for};

const LIMIT: Duration = Duration::from_secs(60);

#[test]
#[ignore = "needs a GPU"]
fn each_collective_of_one_rank_is_a_copy() {
    let stream = stream_for(&NCCL);
    let on = Communicator::for_contexts(&[stream.context().clone()], LIMIT).unwrap().remove(0);
    for len in [0, 1, 1001, 5001, 10_001, 16_385] {
        let sample = |seed| Sample::<bf16>::new(&stream, len, seed, len % 2);
        let x = sample(1);
        type Call<'a> = &'a dyn Fn(&Stream, DeviceViewMut<'_, bf16>) -> cuda_api::Result<()>;
        let calls: [(&str, usize, Call); 6] = [
            ("all_reduce", 2, &|stream, to| {
                on.all_reduce(stream, x.view(), to, Reduction::Average)
            }),
            ("in place", 1, &|stream, to| on.all_reduce_in_place(stream, to, Reduction::Max)),
            ("reduce_scatter", 2, &|stream, to| {
                on.reduce_scatter(stream, x.view(), to, Reduction::Average)
            }),
            ("all_gather", 2, &|stream, to| on.all_gather(stream, x.view(), to)),
            ("broadcast", 1, &|stream, to| on.broadcast(stream, to, 0)),
            ("send and receive", 2, &|stream, to| {
                let mut group = Group::new();
                group.send(&on, stream, x.view(), 0)?;
                group.receive(&on, stream, to, 0)?;
                group.submit()
            }),
        ];
        for (what, seed, call) in calls {
            sample(seed).becomes(&stream, what, &x.values, call);
        }
    }
    on.synchronize(&stream).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn a_rank_that_never_comes_ends_in_an_error() {
    let stream = stream_for(&NCCL);
    let id = UniqueId::from_bytes(UniqueId::new().unwrap().to_bytes());
    let joined = Communicator::join(stream.context(), id, 0, 2, Duration::from_secs(2));
    assert!(is_timeout(&joined.unwrap_err()));
}

#[test]
#[ignore = "needs a GPU"]
fn a_wait_that_is_too_long_aborts_also_beside_a_graph() {
    let stream = stream_for(&NCCL);
    let kernels = Kernels::load(stream.context()).unwrap();
    let on = alone(&stream, Duration::from_secs(5));
    let (x, mut y) = (stream.alloc_from(&[7_u8]).unwrap(), stream.alloc::<u8>(1).unwrap());
    let mut work = |stream: &Stream| {
        let mut group = Group::new();
        group.send(&on, stream, &x, 0)?;
        group.receive(&on, stream, &mut y, 0)?;
        group.submit()
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, &mut work).unwrap();
    graph.update(&stream, work).unwrap();
    graph.replay(&stream).unwrap();
    (0..2).for_each(|_| kernels.spin(&stream, Duration::from_millis(2700), 1).unwrap());
    assert!(is_timeout(&on.synchronize(&stream).unwrap_err()));
    assert_eq!(graph.replay(&stream).unwrap_err().to_string(), "the communicator was aborted");
    drop((graph, on));
    assert_eq!(y.to_vec().unwrap(), [7]);
}

fn alone(stream: &Stream, limit: Duration) -> Communicator {
    Communicator::join(stream.context(), UniqueId::new().unwrap(), 0, 1, limit).unwrap()
}

fn send_to_itself(on: &Communicator, stream: &Stream) -> cuda_api::Result<()> {
    let (from, mut to) = (stream.alloc_zeroed::<u8>(1)?, stream.alloc::<u8>(1)?);
    let mut group = Group::new();
    group.send(on, stream, &from, 0)?;
    group.receive(on, stream, &mut to, 0)?;
    group.submit()
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_keeps_work_behind_a_group_on_two_streams() {
    const LONG: usize = 1 << 28;
    let first = stream_for(&NCCL);
    let (second, on) = (first.context().stream().unwrap(), alone(&first, LIMIT));
    let [mut long, mut both, mut short, mut seen] =
        [LONG, LONG + 1, 1, 1].map(|len| first.alloc_zeroed::<u8>(len).unwrap());
    let work = |first: &Stream| {
        let (mut group, (left, right)) = (Group::new(), both.split_at_mut(LONG));
        group.all_reduce(&on, first, &long, left, Reduction::Sum)?;
        group.all_reduce(&on, &second, &short, right, Reduction::Sum)?;
        group.submit()?;
        second.copy_into(both.slice(LONG - 1..LONG), &mut seen)
    };
    let (mut graph, ()) = RecordedGraph::record(&first, work).unwrap();
    for value in 1..=20 {
        first.fill(&mut long, value).and_then(|()| first.fill(&mut short, value)).unwrap();
        graph.replay(&first).unwrap();
        assert_eq!(seen.to_vec().unwrap(), [value]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn communicators_come_and_go_beside_captures() {
    let stream = stream_for(&NCCL);
    let blocking = Stream::new(stream.context()).unwrap();
    thread::scope(|scope| {
        let ranks = scope.spawn(|| {
            for is_aborted in [false, true, false, true] {
                let on = alone(&stream, LIMIT);
                send_to_itself(&on, &stream).unwrap();
                if is_aborted { on.abort() } else { on.synchronize(&stream) }.unwrap();
            }
        });
        let mut values = blocking.alloc::<u8>(1).unwrap();
        while !ranks.is_finished() {
            let work = |it: &Stream| {
                thread::sleep(Duration::from_millis(1));
                it.fill(&mut values, 1)
            };
            Graph::capture(&blocking, work).unwrap();
        }
    });
    stream.context().synchronize().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn the_last_drop_ends_an_abort_that_a_graph_held_up() {
    let stream = stream_for(&NCCL);
    let on = alone(&stream, LIMIT);
    let (graph, ()) = RecordedGraph::record(&stream, |it| send_to_itself(&on, it)).unwrap();
    on.abort().unwrap();
    let is_aborting = || {
        let name = |task: fs::DirEntry| fs::read_to_string(task.path().join("comm")).ok();
        fs::read_dir("/proc/self/task")
            .unwrap()
            .flatten()
            .filter_map(name)
            .any(|it| it == "nccl-end\n")
    };
    yield_until(is_aborting);
    drop((graph, on));
    // Time for the thread to exit, and far less than an abort takes.
    thread::sleep(Duration::from_millis(20));
    assert!(!is_aborting());
}

#[test]
#[ignore = "needs a GPU"]
fn a_communicator_ends_although_its_graphs_release_is_put_off() {
    let stream = stream_for(&NCCL);
    let recorded = || {
        let on = alone(&stream, LIMIT);
        (RecordedGraph::record(&stream, |it| send_to_itself(&on, it)).unwrap().0, on)
    };
    let (graph, on) = recorded();
    let _call = drop_in_host_function(&stream, graph);
    on.abort().unwrap();
    assert!(on.as_raw().is_null());

    let (graph, on) = recorded();
    let work = |_: &Stream| {
        drop(graph);
        thread::spawn(|| drop(on)).join().unwrap();
        Ok::<_, cuda_api::Error>(())
    };
    RecordedGraph::record(&stream, work).unwrap();
    send_to_itself(&alone(&stream, LIMIT), &stream).unwrap();
    stream.context().synchronize().unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn a_recording_fails_if_its_communicator_is_aborted_meanwhile() {
    let stream = stream_for(&NCCL);
    let on = alone(&stream, LIMIT);
    let work = |stream: &Stream| {
        send_to_itself(&on, stream).and_then(|()| on.abort())?;
        // Time enough for NCCL to get as far as it can.
        thread::sleep(Duration::from_millis(1500));
        Ok::<_, cuda_api::Error>(())
    };
    let error = RecordedGraph::record(&stream, work).unwrap_err();
    assert_eq!(error.to_string(), "the communicator was aborted");
    send_to_itself(&alone(&stream, LIMIT), &stream).unwrap();
    stream.context().synchronize().unwrap();
}
