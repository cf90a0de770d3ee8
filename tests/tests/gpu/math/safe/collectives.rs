//! NCCL refuses two ranks on one GPU, so these have one. `tests/math` has two, with a stand-in.

use std::time::Duration;

use cuda_api::driver::{DeviceViewMut, RecordedGraph, Stream};
use cuda_api::libraries::NCCL;
use cuda_api::nccl::{Communicator, Group, Reduction, UniqueId};
use cuda_api_tests::{Kernels, is_timeout};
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
    let on = Communicator::join(
        stream.context(),
        UniqueId::new().unwrap(),
        0,
        1,
        Duration::from_secs(5),
    )
    .unwrap();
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
