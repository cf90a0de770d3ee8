//! Buffers from streams: their order, their pools and their addresses.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cuda_api::ErrorKind;
use cuda_api::driver::*;
use cuda_api::handle::Parent;
use cuda_api_tests::{Kernels, Passing, elsewhere};

use super::LARGE;

scenarios!(
    uses_on_different_streams_keep_their_order,
    a_dropped_block_is_not_handed_out_while_another_stream_writes_it,
    an_escaped_address_comes_after_the_work_and_outlasts_its_own,
    memory_that_was_given_up_can_be_adopted,
    a_graph_can_use_a_buffer_of_its_stream,
    a_buffer_can_be_read_while_its_stream_is_captured,
    a_stream_with_listed_blocks_is_dropped_in_a_capture_that_it_joined,
    work_after_a_nested_capture_keeps_its_order,
    pools_come_and_go_beside_waiting_threads,
    an_escaped_buffer_is_read_after_another_streams_write,
    a_stream_cannot_be_given_up_inside_a_call_on_it,
    a_pool_counts_limits_and_trims,
    what_is_cached_is_given_back_when_memory_runs_out,
    retired_streams_fail_and_their_buffers_live_on,
    a_write_that_could_not_wait_keeps_its_order,
    per_thread_streams_are_told_apart,
    a_thread_may_end_with_work_on_its_own_stream,
    streams_have_priorities_and_know_their_captures,
);

const LEN: usize = 1 << 12;

/// Two streams, of which the first is behind.
fn out_of_step(context: &Context) -> (Kernels, Stream, Stream) {
    let (kernels, slow) = (Kernels::load(context).unwrap(), context.stream().unwrap());
    kernels.spin(&slow, Duration::from_millis(20), 1).unwrap();
    (kernels, slow, context.stream().unwrap())
}

fn uses_on_different_streams_keep_their_order(context: &Context) {
    let (kernels, slow, quick) = out_of_step(context);
    let mut sum = quick.alloc_zeroed::<u32>(LEN).unwrap();
    let mut term = quick.alloc::<u32>(LEN).unwrap();
    for round in 1..=4 {
        let [writer, reader] = if round % 2 == 1 { [&slow, &quick] } else { [&quick, &slow] };
        kernels.spin(&slow, Duration::from_millis(2), 1).unwrap();
        writer.fill(&mut term, round).unwrap();
        kernels.accumulate(reader, &mut sum, &term, Passing::Reference).unwrap();
    }
    assert_eq!(sum.to_vec().unwrap(), [10; LEN]);
}

fn a_dropped_block_is_not_handed_out_while_another_stream_writes_it(context: &Context) {
    let (_kernels, slow, quick) = out_of_step(context);
    let mut dropped = quick.alloc::<u32>(LEN).unwrap();
    slow.fill(&mut dropped, 1).unwrap();
    drop(dropped);
    let next = quick.alloc_from(&[2_u32; LEN]).unwrap();
    slow.synchronize().unwrap();
    assert_eq!(next.to_vec().unwrap(), [2; LEN]);
}

fn an_escaped_address_comes_after_the_work_and_outlasts_its_own(context: &Context) {
    let (kernels, slow, _) = out_of_step(context);
    let (mut sum, other) =
        (DeviceBuffer::zeroed(context, LEN).unwrap(), Stream::new(context).unwrap());
    let term = slow.alloc_from(&[3_u32; LEN]).unwrap();
    kernels.accumulate(&other, &mut sum, &term, Passing::Address).unwrap();
    kernels.spin(&other, Duration::from_millis(20), 1).unwrap();
    kernels.accumulate(&other, &mut sum, &term, Passing::Address).unwrap();
    drop(term);
    let _next = slow.alloc_zeroed::<u32>(LEN).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [6; LEN]);
}

fn memory_that_was_given_up_can_be_adopted(context: &Context) {
    let (kernels, slow, other) = out_of_step(context);
    let raw = slow.alloc_from(&[5_u32; LEN]).unwrap().into_raw();
    // SAFETY: it was just given up.
    let adopted = unsafe { DeviceBuffer::<u32>::from_raw(context, raw, LEN) };
    assert_eq!(adopted.to_vec().unwrap(), [5; LEN]);
    kernels.spin(&other, Duration::from_millis(20), 1).unwrap();
    let copy = other.alloc_from(&adopted).unwrap();
    drop(adopted);
    assert!(other.is_done().unwrap(), "the drop did not wait");
    assert_eq!(copy.to_vec().unwrap(), [5; LEN]);
}

fn a_graph_can_use_a_buffer_of_its_stream(context: &Context) {
    let (kernels, stream, other) = out_of_step(context);
    let (mut sum, term) =
        (stream.alloc_zeroed(LEN).unwrap(), stream.alloc_from(&[4; LEN]).unwrap());
    let mut graph = Graph::capture(&stream, |stream| {
        assert_eq!(stream.alloc::<u8>(1).unwrap_err().kind(), ErrorKind::InvalidArgument);
        kernels.accumulate(stream, &mut sum, &term, Passing::Reference)
    })
    .unwrap();
    // SAFETY: the buffers and the kernels are still there.
    unsafe {
        graph.launch(&other).and_then(|()| other.synchronize()).and_then(|()| graph.launch(&stream))
    }
    .unwrap();
    assert_eq!(sum.to_vec().unwrap(), [8; LEN]);
}

fn a_buffer_can_be_read_while_its_stream_is_captured(context: &Context) {
    let (_kernels, stream, other) = out_of_step(context);
    let values = stream.alloc_from(&[9_u32; LEN]).unwrap();
    let read = || other.alloc_from(&values)?.to_vec();
    Graph::capture(&stream, |_| {
        assert_eq!(elsewhere(read)?, [9; LEN]);
        Ok(())
    })
    .unwrap();
}

fn a_stream_with_listed_blocks_is_dropped_in_a_capture_that_it_joined(context: &Context) {
    let (main, side, event) =
        (context.stream().unwrap(), context.stream().unwrap(), Event::new(context).unwrap());
    drop(side.alloc::<u8>(1024).unwrap());
    Graph::capture(&main, |main| {
        main.record(&event)
            .and(side.wait_for(&event))
            .and(side.record(&event))
            .and(main.wait_for(&event))?;
        std::thread::spawn(|| drop(side)).join().unwrap();
        Ok(())
    })
    .unwrap();
    assert_eq!(context.memory_pool().unwrap().statistics().unwrap().in_use, 0);
}

fn work_after_a_nested_capture_keeps_its_order(context: &Context) {
    let (_kernels, slow, home) = out_of_step(context);
    let (mut away, mut at_home) =
        (home.alloc_zeroed::<u32>(LEN).unwrap(), slow.alloc_zeroed(LEN).unwrap());
    let mut copy = home.alloc::<u32>(LEN).unwrap();
    Graph::capture(&context.stream().unwrap(), |_| {
        Graph::capture(&slow, |_| Err(cuda_api::Error::invalid_argument("it gives up")))
            .unwrap_err();
        slow.fill(&mut away, 1)
            .and(slow.fill(&mut at_home, 2))
            .and(home.copy_into(&at_home, &mut copy))
    })
    .unwrap();
    assert_eq!([away.to_vec().unwrap(), copy.to_vec().unwrap()], [[1; LEN], [2; LEN]]);
}

/// The driver crashes if a pool is destroyed with work outstanding while other threads wait.
fn pools_come_and_go_beside_waiting_threads(context: &Context) {
    let (is_over, before) = (AtomicBool::new(false), context.free_memory().unwrap());
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let stream = context.stream().unwrap();
                while !is_over.load(Relaxed) {
                    drop(stream.alloc_zeroed::<u8>(1).unwrap());
                    stream.synchronize().unwrap();
                }
            });
        }
        let stream = context.stream().unwrap();
        for _ in 0..if crate::ON_GPU { 500 } else { 20 } {
            drop(MemoryPool::new(context).unwrap().alloc_zeroed::<u8>(&stream, 600).unwrap());
        }
        is_over.store(true, Relaxed);
    });
    assert!(context.free_memory().unwrap() + LARGE > before, "the pools were not destroyed");
}

fn an_escaped_buffer_is_read_after_another_streams_write(context: &Context) {
    let (_kernels, slow, quick) = out_of_step(context);
    let mut buffer = quick.alloc_zeroed::<u8>(2).unwrap();
    assert_ne!(buffer.as_raw(), 0);
    slow.fill(&mut buffer, 1).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1, 1]);
}

fn a_stream_cannot_be_given_up_inside_a_call_on_it(context: &Context) {
    let (outer, inner) = (context.stream().unwrap(), context.stream().unwrap());
    let give_up = || Ok(catch_unwind(AssertUnwindSafe(|| inner.clone().into_raw())).is_err());
    assert!(Parent::enter(&outer, || Parent::enter(&inner, give_up)).unwrap());
}

fn a_pool_counts_limits_and_trims(context: &Context) {
    let stream = context.stream().unwrap();
    for (pool, cached) in
        [(context.memory_pool().unwrap(), 1024), (MemoryPool::new(context).unwrap(), 0)]
    {
        let counts = || pool.statistics().map(|it| (it.in_use, it.cached)).unwrap();
        let buffer = pool.alloc_zeroed::<u32>(&stream, 256).unwrap();
        assert_eq!(counts(), (1024, 0));
        drop(buffer);
        assert_eq!(counts(), (0, cached));

        pool.set_limit(Some(4096));
        let most = pool.alloc::<u8>(&stream, 3584).unwrap();
        let error = pool.alloc::<u8>(&stream, 1000).unwrap_err();
        assert_eq!(error.status(), Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY));
        assert_eq!(
            error.log(),
            Some("asked for 1000 bytes, and 512 of the pool's limit of 4096 are free")
        );
        drop(most);
        assert!(pool.statistics().unwrap().reserved >= 3584);

        pool.trim().unwrap();
        let PoolStatistics { in_use, cached, reserved, peak_reserved, .. } =
            pool.statistics().unwrap();
        assert_eq!((in_use, cached, reserved), (0, 0, 0));
        assert!(peak_reserved >= 3584);
    }
}

fn what_is_cached_is_given_back_when_memory_runs_out(context: &Context) {
    let (first, second) = (context.stream().unwrap(), context.stream().unwrap());
    let most = context.free_memory().unwrap() / 5 * 3;
    drop(first.alloc::<u8>(1024).unwrap());
    drop(first.alloc::<u8>(if crate::ON_GPU { most } else { LARGE }).unwrap());
    let error = second.alloc::<u8>(1 << 45).unwrap_err();
    assert_eq!(error.status(), Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY));
    assert!(error.log().unwrap().starts_with("asked for 35184372088832 bytes, and "), "{error}");
    assert_eq!(context.memory_pool().unwrap().statistics().unwrap().reserved, 0);
    if crate::ON_GPU {
        drop(first.alloc::<u8>(most).unwrap());
        assert_eq!(DeviceBuffer::<u8>::zeroed(context, most).unwrap().len(), most);
    }
}

fn retired_streams_fail_and_their_buffers_live_on(context: &Context) {
    let (_kernels, owner, _) = out_of_step(context);
    // SAFETY: the owner outlives it.
    let borrowed = unsafe { Stream::borrow_raw(context, owner.as_raw()) };
    let (clones, buffers) = [&borrowed, &owner]
        .map(|it| (it.clone(), it.alloc_from(&[7_u32; LEN]).unwrap()))
        .into_iter()
        .unzip::<_, _, Vec<_>, Vec<_>>();
    drop((borrowed, owner.alloc::<u8>(1)));
    // SAFETY: it was just given up.
    drop(unsafe { Stream::from_raw(context, owner.into_raw()) });
    for (clone, buffer) in clones.iter().zip(buffers) {
        assert!(clone.is_done().unwrap_err().to_string().starts_with("the stream is retired"));
        assert!(clone.alloc::<u8>(1).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| clone.as_raw())).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| clone.clone().into_raw())).is_err());
        assert_eq!(buffer.to_vec().unwrap(), [7; LEN]);
    }
}

/// With its own stream retired, a buffer is written on the default stream.
fn a_write_that_could_not_wait_keeps_its_order(context: &Context) {
    let (home, other) = (context.stream().unwrap(), context.stream().unwrap());
    let [mut dropped, mut used] = [(); 2].map(|()| home.alloc::<u32>(LEN).unwrap());
    // SAFETY: it was just given up.
    drop(unsafe { Stream::from_raw(context, home.into_raw()) });
    Graph::capture(&other, |_| dropped.write(0, &[1; LEN])).unwrap_err();
    drop(dropped);
    Graph::capture(&other, |_| used.write(0, &[1; LEN])).unwrap_err();
    other.fill(&mut used, 2).unwrap();
    assert_eq!(used.to_vec().unwrap(), [2; LEN]);
}

/// On a GPU this needs a process of its own, in which no host function has run.
fn a_thread_may_end_with_work_on_its_own_stream(context: &Context) {
    let (kernels, own) = (Kernels::load(context).unwrap(), context.per_thread_stream());
    let stream = context.stream().unwrap();
    let work = || {
        let mut values = stream.alloc::<u8>(32 << 20)?;
        kernels.spin(&own, Duration::from_millis(20), 1)?;
        own.fill(&mut values, 7)?;
        stream.alloc_from(values.slice(..1))
    };
    let copy = elsewhere(work).unwrap();
    assert_eq!(copy.to_vec().unwrap(), [7]);
}

fn per_thread_streams_are_told_apart(context: &Context) {
    let (kernels, stream) = (Kernels::load(context).unwrap(), context.per_thread_stream());
    kernels.spin(&stream, Duration::from_millis(20), 1).unwrap();
    let values = stream.alloc_from(&[6_u32; LEN]).unwrap();
    assert_eq!(values.stream(), Some(&context.per_thread_stream()));
    assert_eq!(std::thread::spawn(move || values.to_vec()).join().unwrap().unwrap(), [6; LEN]);
}

fn streams_have_priorities_and_know_their_captures(context: &Context) {
    let urgent = *context.stream_priorities().unwrap().start();
    let stream = context.stream_with_priority(i32::MIN).unwrap();
    assert!(urgent < 0 && stream.priority().unwrap() == urgent);
    let ask = || elsewhere(|| stream.is_capturing());
    assert!(!ask().unwrap());
    Graph::capture(&stream, |stream| {
        assert!(stream.is_capturing()? && ask()?);
        Ok(())
    })
    .unwrap();
}
