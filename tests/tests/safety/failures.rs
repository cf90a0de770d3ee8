//! What a failed call leaves behind is neither leaked, nor let go of while it is in use.

#![forbid(unsafe_code)]

use cuda_api::driver::*;
use cuda_api_tests::simulator::{self, context};
use cuda_api_tests::{Case, drop_in_host_function};

use crate::stalls::{bystander, held};

/// A graph that copies `[1, 2]` from its pinned memory, and whose second replay met a failure of `function`.
fn after_a_failure(function: &str, stream: &Stream) -> (RecordedGraph, DeviceBuffer<u8>) {
    let (mut graph, copy) = RecordedGraph::record(stream, |it| it.alloc_from(&[1, 2])).unwrap();
    simulator::fail_nth("cuEventRecord", 1, CUresult::CUDA_ERROR_UNKNOWN);
    graph.replay(stream).unwrap();
    simulator::fail_nth(function, 1, CUresult::CUDA_ERROR_UNKNOWN);
    assert_eq!(graph.replay(stream).is_ok(), function == "cuEventRecord");
    (graph, copy)
}

const CALLS_OF_A_REPLAY: [&str; 3] = ["cuEventCreate", "cuGraphLaunch", "cuEventRecord"];

#[test]
fn dropping_a_graph_waits_for_nothing_although_no_event_follows_its_replay() {
    for function in CALLS_OF_A_REPLAY {
        held(|context, [stream, ..]| {
            let ((graph, copy), busy) = (after_a_failure(function, &stream), bystander(&stream));
            drop(graph);
            assert!(!busy.is_done().unwrap());
            let _overwritten = context.alloc_pinned_from(&[9_u8; 2]).unwrap();
            assert_eq!(copy.to_vec().unwrap(), [1, 2]);
        });
    }
}

#[test]
fn a_host_functions_graph_goes_with_the_context_although_no_event_follows_its_replay() {
    for function in CALLS_OF_A_REPLAY {
        Case::new().simulated().run(|_| {
            let stream = context(0).stream().unwrap();
            let call = drop_in_host_function(&stream, after_a_failure(function, &stream));
            assert!(call.wait().unwrap());
            drop(stream);
            simulator::finish(&[]);
        });
    }
}

#[test]
fn a_streams_cached_blocks_go_with_the_context_although_a_free_fails() {
    for status in [CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, CUresult::CUDA_ERROR_UNKNOWN] {
        held(|_, [stream, ..]| {
            drop([(); 3].map(|()| stream.alloc_zeroed::<u8>(1000).unwrap()));
            simulator::fail_nth("cuMemFreeAsync", 1, status);
            drop(stream);
            assert_eq!(simulator::calls("cuMemFreeAsync"), 3);
        });
    }
}

/// Runs `copy`, in which every wait for a stream fails.
fn without_waits(copy: impl FnOnce() -> cuda_api::Result<()>) {
    simulator::fail("cuStreamSynchronize", CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_eq!(copy().unwrap_err().status(), Some(CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT));
    simulator::stop_failing();
}

#[test]
fn a_copy_is_done_with_the_hosts_memory_although_its_stream_cannot_be_waited_for() {
    held(|context, [stream, ..]| {
        let (from, to) = (stream.alloc_from(&[7_u8; 4]).unwrap(), context.alloc_pinned(4));
        let mut to = to.unwrap();
        without_waits(|| stream.copy_into(&from, &mut to[..]));
        to.fill(1);
        simulator::drain();
        assert_eq!(*to, [1; 4]);
    });
}

#[test]
fn a_copy_is_done_with_another_gpus_memory_although_its_stream_cannot_be_waited_for() {
    held(|_, [stream, ..]| {
        let from = DeviceBuffer::from_slice(&context(1), &[7_u8; 4]).unwrap();
        let mut to = stream.alloc::<u8>(4).unwrap();
        without_waits(|| stream.copy_into(&from, &mut to));
        drop(from);
        assert_eq!(to.to_vec().unwrap(), [7; 4]);
    });
}

#[test]
fn a_transfer_that_fails_beside_its_threads_capture_gives_its_buffer_back() {
    for ordinal in [0, 1] {
        held(|_, [stream, captured, _]| {
            let from = stream.alloc_from(&[7_u8; 4]).unwrap();
            let to = context(ordinal).alloc_pinned(4).unwrap();
            let work = |_: &Stream| {
                simulator::fail_nth("cuEventRecord", 1, CUresult::CUDA_ERROR_UNKNOWN);
                let refused = stream.try_download(&from, to).unwrap_err();
                assert_eq!(*refused.into_parts().1.unwrap(), [7; 4]);
                Ok(())
            };
            Graph::capture(&captured, work).unwrap();
        });
    }
}
