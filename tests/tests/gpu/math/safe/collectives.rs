//! NCCL refuses two ranks on one GPU, so these have one. `tests/math` has two, with a stand-in.

use std::thread;
use std::time::Duration;

use cuda_api::driver::{DeviceViewMut, RecordedGraph, Stream};
use cuda_api::libraries::NCCL;
use cuda_api::nccl::{Communicator, Group, Reduction, UniqueId};
use cuda_api_tests::{Kernels, drop_in_host_function, is_timeout};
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
