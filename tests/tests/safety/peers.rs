//! One GPU's kernels on another's memory.

use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::Duration;

use cuda_api::driver::*;
use cuda_api_tests::{Case, Kernels, simulator};

scenarios!(
    an_open_pools_buffers_are_kept_in_order_on_both,
    peer_access_reaches_a_contexts_own_memory,
    a_streams_wait_does_not_end_a_context_whose_host_function_waits,
    buffers_that_crossed_both_ways_do_not_keep_each_others_context,
    a_capture_ends_although_it_made_another_context_current,
    a_condition_is_recorded_although_another_context_was_made_current,
);

fn an_open_pools_buffers_are_kept_in_order_on_both(near: &Context) {
    let (far, all) = (simulator::context(1), LaunchConfig::for_elements(9));
    let (kernels, here, there) =
        (Kernels::load(&far).unwrap().declared, near.stream().unwrap(), far.stream().unwrap());
    for pool in [MemoryPool::new(near).unwrap(), near.memory_pool().unwrap()] {
        let (mut sum, ones) =
            (pool.alloc_zeroed(&here, 9).unwrap(), pool.alloc_from(&here, &[1; 9]).unwrap());
        let refused = kernels.accumulate(&there, all, &mut sum, &ones).unwrap_err();
        assert!(refused.to_string().ends_with("cannot reach `to`, which is in another context"));

        pool.allow_access(far.device().unwrap()).unwrap();
        kernels.accumulate(&there, all, &mut sum, &ones).unwrap();
        assert!(Graph::capture(&there, |it| kernels.fill(it, all, &mut sum, 0)).is_err());
        let work = |stream: &Stream| kernels.accumulate(stream, all, &mut sum, &ones);
        let (mut graph, ()) = RecordedGraph::record(&there, work).unwrap();
        drop(ones);
        graph.replay(&there).unwrap();
        drop(graph);
        assert_eq!(sum.to_vec().unwrap(), [2; 9]);
    }
    // These are released with no regard to another GPU's work.
    let mut managed = ManagedBuffer::zeroed(&here, 9).unwrap();
    assert!(kernels.fill(&there, all, &mut managed, 1).is_err());
    assert!(kernels.fill(&there, all, &mut DeviceBuffer::zeroed(near, 9).unwrap(), 1).is_err());
    let _copy = there.alloc_from(&managed).unwrap();
    drop(managed);
}

fn peer_access_reaches_a_contexts_own_memory(near: &Context) {
    let far = simulator::context(1);
    assert!(far.device().unwrap().can_access(near.device().unwrap()).unwrap());
    (0..2).for_each(|_| far.enable_peer_access(near).unwrap());
    assert_eq!(
        far.enable_peer_access(&far).unwrap_err().to_string(),
        "a peer is a context on another GPU"
    );

    let (stream, mut values) =
        (far.stream().unwrap(), DeviceBuffer::<u32>::zeroed(near, 3).unwrap());
    let fill = Module::load(&far, &simulator::kernels()).unwrap().kernel("fill").unwrap();
    // SAFETY: these are its parameters, and the stream is waited for.
    unsafe { stream.launch(&fill, LaunchConfig::for_elements(3), (&mut values, 8, 3)) }.unwrap();
    stream.synchronize().unwrap();
    assert_eq!(values.to_vec().unwrap(), [8; 3]);
}

/// The end of the scenario finds what is left.
fn buffers_that_crossed_both_ways_do_not_keep_each_others_context(near: &Context) {
    let streams = [near.stream().unwrap(), simulator::context(1).stream().unwrap()];
    let buffers = streams.each_ref().map(|it| it.alloc_zeroed::<u8>(8).unwrap());
    let _copies = [0, 1].map(|it| streams[it].alloc_from(&buffers[1 - it]).unwrap());
    streams.iter().for_each(|it| it.synchronize().unwrap());
    let work = move || {
        drop(buffers);
        Ok(())
    };
    streams[0].call_host(work).unwrap().wait().unwrap();
    streams.iter().for_each(|it| it.synchronize().unwrap());
}

fn a_streams_wait_does_not_end_a_context_whose_host_function_waits(near: &Context) {
    let (here, there) = (near.stream().unwrap(), simulator::context(1).stream().unwrap());
    let buffer = here.alloc_zeroed::<u8>(8).unwrap();
    there.alloc_from(&buffer).and_then(|_| there.synchronize()).unwrap();
    let ((drop_it, dropped), (go, may_go), (report, came)) =
        (mpsc::channel(), mpsc::channel(), mpsc::channel());
    let work = move || {
        drop(buffer);
        Ok(drop_it.send(()).is_ok())
    };
    let _call = here.call_host(work).unwrap();
    simulator::drain();
    dropped.recv().unwrap();
    let wait = move || Ok(report.send(may_go.recv_timeout(Duration::from_secs(20))).is_ok());
    drop(there.call_host(wait).unwrap());
    drop(there);
    here.synchronize().unwrap();
    go.send(()).ok();
    near.synchronize().unwrap();
    assert_eq!(came.recv().unwrap(), Ok(()));
}

fn a_capture_ends_although_it_made_another_context_current(near: &Context) {
    let (far, stream) = (simulator::context(1), near.per_thread_stream());
    Graph::capture(&stream, |_| far.make_current()).unwrap();
    assert!(!stream.is_capturing().unwrap());
}

fn a_condition_is_recorded_although_another_context_was_made_current(near: &Context) {
    let stream = near.stream().unwrap();
    let (flag, mut value) = (stream.alloc_from(&[1]).unwrap(), stream.alloc::<u8>(1).unwrap());
    let work = |stream: &Stream| {
        simulator::context(1).make_current()?;
        stream.run_if(&flag, |stream| stream.fill(&mut value, 7))
    };
    RecordedGraph::record(&stream, work).unwrap().0.replay(&stream).unwrap();
    assert_eq!(value.to_vec().unwrap(), [7]);
}

#[test]
fn a_thread_whose_own_context_has_ended_can_lose_the_race_to_make_a_pool() {
    Case::new().simulated().run(|_| {
        let (start, mut rounds) = (Barrier::new(2), 0);
        // Until a round in which both threads have made one.
        while simulator::calls("cuMemPoolCreate") == rounds {
            let near = simulator::context(0);
            let race = || {
                simulator::context(1).make_current().unwrap();
                start.wait();
                near.memory_pool().unwrap();
            };
            thread::scope(|scope| _ = [scope.spawn(race), scope.spawn(race)]);
            rounds += 1;
        }
        simulator::finish(&[]);
    });
}
