//! Several ranks, and peers that never come, with a stand-in for NCCL on the simulator's two devices.

mod graphs;

use std::thread;
use std::time::Duration;

use cuda_api::cuda_api;
use cuda_api::driver::{DeviceBuffer, Graph, RecordedGraph, RegisteredBuffer, Stream};
use cuda_api::nccl::Reduction::{Max, Sum};
use cuda_api::nccl::{Communicator, Group, UniqueId, ncclResult_t};
use cuda_api_tests::{Case, elsewhere, is_timeout, simulator, yield_until};

#[cuda_api(lib = "nccl", status = none)]
unsafe extern "C" {
    /// What each communicator says of itself from now on.
    safe fn report_state(state: ncclResult_t);
    safe fn count_aborted() -> i32;
    safe fn count_destroyed() -> i32;
    /// No abort returns before so many have begun.
    safe fn require_aborts(count: i32);
    safe fn end_aborts_with(status: ncclResult_t);
    /// The next start of a rank, or question about one, does not return before `resume_call`.
    safe fn stall_next_call();
    safe fn is_stalled() -> i32;
    safe fn resume_call();
}

const SOON: Duration = Duration::from_millis(30);

/// A rank of a new communicator, whose peer is in another process.
fn first_of_two(stream: &Stream, limit: Duration) -> cuda_api::Result<Communicator> {
    Communicator::join(stream.context(), UniqueId::new().unwrap(), 0, 2, limit)
}

/// `ends` is how many are to have been aborted, and how many destroyed.
fn two_ranks(limit: Duration, ends: (i32, i32), body: impl FnOnce(&[Communicator], &[Stream; 2])) {
    Case::new().simulated_math(13).run(|_| {
        let streams = [0, 1].map(|device| simulator::context(device).stream().unwrap());
        let contexts = streams.each_ref().map(|stream| stream.context().clone());
        body(&Communicator::for_contexts(&contexts, limit).unwrap(), &streams);
        assert_eq!((count_aborted().unwrap(), count_destroyed().unwrap()), ends);
        drop((streams, contexts));
        simulator::finish(&[]);
    });
}

#[test]
fn one_thread_drives_both_ranks_within_their_views() {
    two_ranks(SOON, (0, 2), |ranks, streams| {
        let exact =
            |stream: &Stream, len| DeviceBuffer::<f64>::zeroed(stream.context(), len).unwrap();
        let mut buffers =
            streams.each_ref().map(|it| [3, 6, 3, 3, 6, 3, 3].map(|len| exact(it, len)));
        let mut group = Group::new();
        for ((on, stream), [part, whole, a, b, c, d, e]) in
            ranks.iter().zip(streams).zip(&mut buffers)
        {
            assert!(
                on.all_gather(stream, &*part, &mut *a)
                    .unwrap_err()
                    .to_string()
                    .ends_with("3 for each of 2 ranks needs 6")
            );
            assert!(on.reduce_scatter(stream, &*part, &mut *a, Sum).is_err());
            assert!(on.all_reduce(stream, &*whole, &mut *a, Sum).is_err());
            assert_eq!(
                on.send(stream, &*part, 2).unwrap_err().to_string(),
                "there is no rank 2 among 2"
            );
            assert!(
                on.send(&streams[1 - on.rank()], &*part, 0)
                    .unwrap_err()
                    .to_string()
                    .contains("contexts")
            );
            group.all_reduce(on, stream, &*part, a, Sum).unwrap();
            group.reduce_scatter(on, stream, &*whole, b, Max).unwrap();
            group.all_gather(on, stream, &*part, c).unwrap();
            group.broadcast(on, stream, d, 1).unwrap();
            group.send(on, stream, &*part, 1 - on.rank()).unwrap();
            group.receive(on, stream, e, 1 - on.rank()).unwrap();
        }
        group.submit().unwrap();
        ranks.iter().zip(streams).for_each(|(on, stream)| on.synchronize(stream).unwrap());
    });
}

#[test]
fn a_call_that_does_not_match_its_peers_is_refused() {
    two_ranks(SOON, (0, 2), |ranks, [first, second]| {
        let (mut ours, mut theirs) =
            (first.alloc::<u32>(8).unwrap(), second.alloc::<u32>(8).unwrap());
        ranks[0].all_reduce_in_place(first, &mut ours, Sum).unwrap();
        ranks[0].send(first, &ours, 1).unwrap();
        let errors = [
            ranks[1].all_reduce_in_place(second, theirs.slice_mut(1..), Sum),
            ranks[1].all_reduce_in_place(second, &mut theirs, Max),
            ranks[1].broadcast(second, &mut theirs, 0),
            ranks[1].receive(second, theirs.slice_mut(1..), 0),
        ];
        for error in errors.map(|it| it.unwrap_err().to_string()) {
            assert!(
                error.starts_with("rank 1 calls") && error.contains("its peer called"),
                "{error}"
            );
        }
        ranks[1].receive(second, &mut theirs, 0).unwrap();
        ranks[1].all_reduce_in_place(second, &mut theirs, Sum).unwrap();
    });
}

#[test]
fn a_rank_that_is_slow_to_return_from_its_start_is_still_checked() {
    Case::new().simulated_math(13).run(|_| {
        let id = UniqueId::new().unwrap();
        let reduce = |rank, len| {
            let stream = simulator::context(rank).stream()?;
            let on = Communicator::join(stream.context(), id, rank, 2, SOON)?;
            on.all_reduce_in_place(&stream, &mut stream.alloc::<u8>(len)?, Sum).map(|()| on)
        };
        stall_next_call().unwrap();
        thread::scope(|scope| {
            let slow = scope.spawn(|| reduce(1, 1));
            yield_until(|| is_stalled().unwrap() == 1);
            let _quick = reduce(0, 1000).unwrap();
            resume_call().unwrap();
            let error = slow.join().unwrap().unwrap_err().to_string();
            assert!(error.contains("its peer called"), "{error}");
        });
    });
}

#[test]
fn a_rank_joins_only_once() {
    Case::new().simulated_math(13).run(|_| {
        let (context, id) = (simulator::context(0), UniqueId::new().unwrap());
        let _first = Communicator::join(&context, id, 1, 2, SOON).unwrap();
        let error = Communicator::join(&context, id, 1, 2, SOON).unwrap_err();
        assert_eq!(error.to_string(), "rank 1 has already joined");
    });
}

#[test]
fn a_groups_collectives_must_match_as_a_whole() {
    two_ranks(SOON, (0, 2), |ranks, [first, second]| {
        let (mut ours, mut theirs) =
            (first.alloc::<u32>(9).unwrap(), second.alloc::<u32>(1).unwrap());
        let mut group = Group::new();
        let (small, large) = ours.split_at_mut(1);
        [small, large]
            .into_iter()
            .try_for_each(|it| group.all_reduce_in_place(&ranks[0], first, it, Sum))
            .unwrap();
        group.submit().unwrap();
        assert!(
            ranks[1]
                .all_reduce_in_place(second, &mut theirs, Sum)
                .unwrap_err()
                .to_string()
                .contains("its peer called")
        );

        let error =
            RecordedGraph::record(first, |it| ranks[0].broadcast(it, &mut ours, 0)).unwrap_err();
        assert!(error.to_string().contains("a rank that has peers in its process"), "{error}");
        assert_eq!(simulator::calls("cuMemPoolSetAccess"), 6);
    });
}

#[test]
fn a_wait_that_is_too_long_aborts_both_ranks() {
    two_ranks(SOON, (2, 0), |ranks, [first, second]| {
        let (mut ours, theirs) = (first.alloc::<u8>(1).unwrap(), second.alloc::<u8>(1).unwrap());
        simulator::hold();
        ranks[0].receive(first, &mut ours, 1).unwrap();
        assert!(is_timeout(&ranks[0].synchronize(first).unwrap_err()));
        assert_eq!(
            ranks[1].send(second, &theirs, 0).unwrap_err().to_string(),
            "the communicator was aborted"
        );
    });
}

#[test]
fn a_call_and_a_join_have_the_time_limit() {
    two_ranks(SOON, (3, 0), |ranks, [stream, _]| {
        report_state(ncclResult_t::ncclInProgress).unwrap();
        assert!(is_timeout(
            &ranks[0].broadcast(stream, &mut stream.alloc::<u8>(1).unwrap(), 0).unwrap_err()
        ));
        let alone = first_of_two(stream, SOON);
        assert!(is_timeout(&alone.unwrap_err()));
    });
}

#[test]
fn another_thread_can_abort_a_call() {
    two_ranks(Duration::MAX, (2, 0), |ranks, [stream, _]| {
        let mut ours = stream.alloc::<u8>(1).unwrap();
        report_state(ncclResult_t::ncclInProgress).unwrap();
        thread::scope(|scope| {
            let call = scope.spawn(|| ranks[0].broadcast(stream, &mut ours, 0));
            thread::sleep(SOON);
            ranks[1].abort().unwrap();
            assert_eq!(
                call.join().unwrap().unwrap_err().to_string(),
                "the communicator was aborted"
            );
        });
    });
}

/// Gives `body` two of three ranks, and a call that submits a group of both, which the third never joins.
fn stuck_group(limits: [Duration; 2], body: impl FnOnce(&[Communicator; 2], &Submit)) {
    Case::new().simulated_math(13).run(|_| {
        let (streams, id) =
            ([0, 1].map(|it| simulator::context(it).stream().unwrap()), UniqueId::new().unwrap());
        let join =
            |rank: usize| Communicator::join(streams[rank].context(), id, rank, 3, limits[rank]);
        let both = [0, 1].map(|rank| join(rank).unwrap());
        let values = streams.each_ref().map(|it| it.alloc::<u8>(1).unwrap());
        report_state(ncclResult_t::ncclInProgress).unwrap();
        require_aborts(2).unwrap();
        body(&both, &|| {
            let mut group = Group::new();
            (0..2).try_for_each(|it| group.send(&both[it], &streams[it], &values[it], 2))?;
            group.submit()
        });
        assert_eq!(count_aborted().unwrap(), 2);
    });
}

type Submit<'a> = dyn Fn() -> cuda_api::Result<()> + Sync + 'a;

#[test]
fn a_group_has_its_shortest_limit_and_aborts_its_ranks_together() {
    for limits in [[SOON, Duration::MAX], [Duration::MAX, SOON]] {
        stuck_group(limits, |_, submit| {
            assert!(is_timeout(&submit().unwrap_err()));
        });
    }
}

#[test]
fn the_abort_of_any_of_its_ranks_ends_a_group() {
    for index in 0..2 {
        stuck_group([Duration::MAX; 2], |both, submit| {
            stall_next_call().unwrap();
            thread::scope(|scope| {
                let call = scope.spawn(submit);
                yield_until(|| is_stalled().unwrap() == 1);
                resume_call().unwrap();
                both[index].abort().unwrap();
                let error = call.join().unwrap().unwrap_err();
                assert_eq!(error.to_string(), "the communicator was aborted");
            });
        });
    }
}

#[test]
fn a_group_refuses_a_second_communicator() {
    two_ranks(SOON, (0, 3), |ranks, [stream, _]| {
        let (other, values) = (first_of_two(stream, SOON).unwrap(), stream.alloc::<u8>(1).unwrap());
        let mut group = Group::new();
        group.send(&other, stream, &values, 1).unwrap();
        let error = group.send(&ranks[0], stream, &values, 1).unwrap_err();
        assert!(error.to_string().starts_with("a group takes the ranks of one communicator"));
        group.submit().unwrap();
    });
}

#[test]
fn a_wait_that_cannot_begin_aborts_unless_it_was_refused() {
    two_ranks(SOON, (2, 0), |ranks, [stream, _]| {
        RecordedGraph::record(stream, |it| ranks[0].synchronize(it)).unwrap_err();
        assert_eq!(count_aborted().unwrap(), 0);
        cuda_api::driver::set_capture_timeout(SOON);
        let work = |_: &Stream| {
            assert!(is_timeout(&elsewhere(|| ranks[0].synchronize(stream)).unwrap_err()));
            Ok(())
        };
        Graph::capture(stream, work).unwrap();
    });
}

#[test]
fn an_abort_that_fails_leaves_the_buffers_to_nccl() {
    Case::new().simulated_math(13).run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let rank = first_of_two(&stream, SOON).unwrap();
        let mut values = RegisteredBuffer::new(&stream, vec![0_u8]).unwrap();
        report_state(ncclResult_t::ncclRemoteError).unwrap();
        end_aborts_with(ncclResult_t::ncclSystemError).unwrap();
        rank.all_reduce_in_place(&stream, &mut values, Sum).unwrap_err();
        assert!(values.on_host().unwrap_err().to_string().contains("may yet use the buffer"));
    });
}

#[test]
fn an_abort_reports_its_failure() {
    two_ranks(SOON, (2, 0), |ranks, _| {
        end_aborts_with(ncclResult_t::ncclSystemError).unwrap();
        assert_eq!(ranks[0].abort().unwrap_err().function(), Some("ncclCommAbort"));
        assert!(ranks[1].abort().unwrap_err().to_string().contains("an earlier abort"));
    });
}

#[test]
fn a_peers_failure_is_reported() {
    two_ranks(Duration::MAX, (2, 0), |ranks, [stream, _]| {
        report_state(ncclResult_t::ncclRemoteError).unwrap();
        assert_eq!(
            ranks[0].synchronize(stream).unwrap_err().status(),
            Some(ncclResult_t::ncclRemoteError)
        );
    });
}
