//! A stream's memory makes nothing wait that need not, and costs no call that it need not.

use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};
use cuda_api_tests::simulator::{self, calls, context, live};
use cuda_api_tests::{Case, Kernels, Passing, elsewhere};

/// On a held device, work runs only if something waits for it.
pub(crate) fn held(body: impl FnOnce(&Context, [Stream; 3])) {
    Case::new().simulated().run(|_| {
        simulator::reset(0);
        simulator::hold();
        simulator::punish_races();
        let context = context(0);
        body(&context, [(); 3].map(|()| context.stream().unwrap()));
        drop(context);
        simulator::finish(&[]);
    });
}

/// Queues work that nothing should come to wait for, and gives its end.
pub(crate) fn bystander(stream: &Stream) -> Event {
    let event = Event::new(stream.context()).unwrap();
    stream.record(&event).unwrap();
    event
}

#[test]
fn on_one_stream_a_temporary_costs_no_call() {
    held(|context, [stream, ..]| {
        let kernels = Kernels::load(context).unwrap();
        let step = || {
            let mut temporary = stream.alloc::<u32>(1000).unwrap();
            kernels.fill(&stream, &mut temporary, 1, Passing::Reference).unwrap();
        };
        step();
        let before = calls("");
        (0..10).for_each(|_| step());
        assert_eq!(calls("") - before, 10, "more than the launches were called");
    });
}

#[test]
fn a_request_and_its_drops_wait_for_no_other_stream() {
    held(|context, [busy, stream, _]| {
        let (mut shared, pinned) =
            (stream.alloc::<u8>(8).unwrap(), context.alloc_pinned::<u8>(8).unwrap());
        busy.fill(&mut shared, 1).unwrap();
        let busy = bystander(&busy);
        drop(shared);
        let large = stream.alloc::<u8>(17 << 20).unwrap();
        drop(stream.try_download(large.slice(..8), pinned).unwrap().wait().unwrap());
        drop(large);
        assert_eq!(stream.alloc_from(&[1_u8; 8]).unwrap().to_vec().unwrap(), [1; 8]);
        assert!(!busy.is_done().unwrap());
    });
}

#[test]
fn readers_of_shared_weights_wait_once_and_not_for_each_other() {
    held(|_, [loader, first, second]| {
        let weights = loader.alloc_from(&[1_u8; 8]).unwrap().into_shared();
        let read = |stream: &Stream| stream.alloc_from(&weights).unwrap();
        let _earlier = (read(&first), read(&loader));
        let others = [&first, &loader].map(bystander);
        (0..5).for_each(|_| assert_eq!(read(&second).to_vec().unwrap(), [1; 8]));
        assert_eq!(calls("cuStreamWaitEvent"), 2);
        assert!(others.iter().all(|event| !event.is_done().unwrap()));
    });
}

#[test]
fn stream_after_stream_can_read_weights_in_bounded_memory() {
    held(|context, [loader, ..]| {
        let weights = loader.alloc_from(&[1_u8; 8]).unwrap();
        for _ in 0..100 {
            let stream = context.stream().unwrap();
            assert_eq!(stream.alloc_from(&weights).unwrap().to_vec().unwrap(), [1; 8]);
            assert!(live() < 20, "{} objects are held", live());
        }
    });
}

#[test]
fn raw_addresses_leave_no_pile_of_marks() {
    held(|context, [home, ..]| {
        let buffer = home.alloc::<u8>(8).unwrap();
        (0..20).for_each(|_| _ = buffer.raw_on(&context.per_thread_stream()).unwrap());
        assert_eq!(calls("cuMemFree_v2"), 0, "the device was waited for");
        for _ in 0..20 {
            let stream = context.stream().unwrap();
            buffer.as_view().raw_on(&stream).unwrap();
            simulator::drain();
            assert!(live() < 20, "{} objects are held", live());
        }
        assert_eq!(calls("cuMemFree_v2"), 1);
    });
}

#[test]
fn raw_addresses_of_several_weights_do_not_keep_their_streams() {
    held(|context, [home, ..]| {
        let weights = [(); 2].map(|()| home.alloc::<u8>(8).unwrap().into_shared());
        for _ in 0..60 {
            let stream = context.stream().unwrap();
            weights.iter().for_each(|weights| _ = weights.raw_on(&stream).unwrap());
            simulator::drain();
            assert!(live() < 35, "{} objects are held", live());
        }
    });
}

#[test]
fn the_clone_of_an_escaped_buffer_is_ordered() {
    held(|_, [stream, ..]| {
        let original = stream.alloc_from(&[1_u8, 2]).unwrap();
        original.as_raw();
        let mut copy = original.try_clone().unwrap();
        stream.fill(copy.slice_mut(1..), 7).unwrap();
        assert_eq!((copy.stream(), copy.to_vec().unwrap()), (Some(&stream), vec![1, 7]));
    });
}

#[test]
fn a_capture_ends_although_its_stream_was_retired_in_it() {
    held(|context, [stream, ..]| {
        let retire = |stream: &Stream| {
            let give_up = std::panic::AssertUnwindSafe(|| stream.clone().into_raw());
            assert!(std::panic::catch_unwind(give_up).is_err());
            Ok(())
        };
        Graph::capture(&stream, retire).unwrap();
        assert_eq!(simulator::captures(), 0);
        context.synchronize().unwrap();
    });
}

#[test]
fn what_host_functions_drop_neither_piles_up_nor_keeps_the_context() {
    held(|context, [stream, ..]| {
        for _ in 0..10 {
            let mut large = stream.alloc::<u8>(17 << 20).unwrap();
            let pending = stream.try_upload(context.alloc_pinned(8).unwrap(), large.slice_mut(..8));
            stream
                .call_host(move || {
                    drop((pending, large));
                    Ok(())
                })
                .unwrap()
                .wait()
                .unwrap();
            assert!(live() < 12, "{} objects are held", live());
        }
        context.synchronize().unwrap();
        let last = stream.alloc::<u8>(17 << 20).unwrap();
        drop(
            stream
                .call_host(move || {
                    drop(last);
                    Ok(())
                })
                .unwrap(),
        );
        simulator::drain();
    });
}

#[test]
fn double_buffering_overlaps() {
    held(|_, [copier, worker, _]| {
        let mut buffers = [(); 2].map(|()| worker.alloc::<u8>(8).unwrap());
        let mut results = worker.alloc::<u8>(8 * 8).unwrap();
        for (round, result) in results.chunks_mut(8).enumerate() {
            let previous = bystander(&worker);
            copier.copy_into(&[round as u8; 8], &mut buffers[round % 2]).unwrap();
            copier.synchronize().unwrap();
            // Each buffer's first meeting with the copier has no event to go by.
            assert!(
                round < 2 || !previous.is_done().unwrap(),
                "upload {round} waited for the last round"
            );
            worker.copy_into(&buffers[round % 2], result).unwrap();
        }
        assert_eq!(results.to_vec().unwrap(), Vec::from_iter((0..64).map(|index| index / 8)));
    });
}

#[test]
fn the_lists_hold_little_and_adapt() {
    held(|context, [stream, ..]| {
        let pool = context.memory_pool().unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let most = 1 << random.usize(8..18);
            let size = random.usize(1..=most);
            let _buffer = stream.alloc::<u8>(size).unwrap();
            assert!(
                (size..=size + (size / 8).max(255)).contains(&pool.statistics().unwrap().in_use)
            );
        }
        drop([(); 5].map(|()| stream.alloc::<u8>(15 << 20).unwrap()));
        assert!((60 << 20..=64 << 20).contains(&pool.statistics().unwrap().cached));
        drop(stream.alloc::<u8>(9 << 20).unwrap());
        assert_eq!(pool.statistics().unwrap().cached, 9 << 20);
    });
}

#[test]
fn pinned_memory_is_used_again_unless_its_address_escaped() {
    held(|context, _| {
        (0..5).for_each(|_| drop(context.alloc_pinned::<u8>(5000).unwrap()));
        assert_eq!((calls("cuMemHostAlloc"), calls("cuMemFreeHost")), (1, 0));
        context.alloc_pinned::<u8>(6000).unwrap().as_raw();
        assert_eq!((calls("cuMemHostAlloc"), calls("cuMemFreeHost")), (1, 1));
    });
}

#[test]
fn a_plain_buffer_gets_the_memory_that_the_pool_kept() {
    held(|context, [stream, ..]| {
        drop(stream.alloc::<u8>(1024).unwrap());
        simulator::fail_nth("cuMemAlloc_v2", 1, CUresult::CUDA_ERROR_OUT_OF_MEMORY);
        DeviceBuffer::<u8>::zeroed(context, 8).unwrap();
        assert_eq!(context.memory_pool().unwrap().statistics().unwrap().reserved, 0);
    });
}

#[test]
fn copies_cross_between_gpus_in_order() {
    held(|_, [here, ..]| {
        let there = context(1).stream().unwrap();
        let mut original = here.alloc_from(&[1_u8, 2]).unwrap();
        let copy = there.alloc_from(&original).unwrap();
        here.fill(&mut original, 0).unwrap();
        let mut plain = DeviceBuffer::zeroed(here.context(), 2).unwrap();
        there.copy_into(&copy, &mut plain).unwrap();
        assert_eq!(plain.to_vec().unwrap(), [1, 2]);
    });
}

#[test]
fn a_contexts_last_drop_keeps_clear_of_its_successors_captures() {
    Case::new().simulated().run(|_| {
        let once = |index: u32| {
            let stream = context(0).stream().unwrap();
            if index == 0 {
                return drop(stream.alloc_zeroed::<u8>(1).unwrap());
            }
            let dawdle = |_: &Stream| {
                std::thread::sleep(std::time::Duration::from_micros(50));
                Ok(())
            };
            Graph::capture(&stream, dawdle).unwrap();
        };
        // The simulator slows down with each stream that it has seen since its reset.
        for seed in 0..20 {
            simulator::reset(seed);
            std::thread::scope(|scope| {
                for index in 0..2 {
                    scope.spawn(move || (0..100).for_each(|_| once(index)));
                }
            });
        }
    });
}

#[test]
fn a_first_use_beside_captures_of_the_home_stream_never_waits_for_the_context() {
    held(|_, [home, other, _]| {
        let buffers = Vec::from_iter((0..3000).map(|_| home.alloc::<u8>(1).unwrap()));
        std::thread::scope(|scope| {
            let user = scope.spawn(|| {
                let mut target = other.alloc::<u8>(1).unwrap();
                buffers.iter().for_each(|buffer| other.copy_into(buffer, &mut target).unwrap());
            });
            while !user.is_finished() {
                Graph::capture(&home, |_| Ok(())).unwrap();
            }
        });
        assert_eq!(calls("cuMemFree_v2"), 0, "the device was waited for");
    });
}

#[test]
fn a_first_use_of_managed_memory_beside_a_capture_does_not_wait_either() {
    held(|_, [home, other, busy]| {
        let (mut buffer, busy) = (ManagedBuffer::<u8>::zeroed(&home, 1).unwrap(), bystander(&busy));
        let mut fill = || other.fill(&mut buffer, 1);
        let work = |_: &Stream| elsewhere(&mut fill);
        Graph::capture(&home, work).unwrap();
        assert!(!busy.is_done().unwrap());
    });
}

#[test]
fn the_use_of_a_green_contexts_last_holder_does_not_wait() {
    held(|context, [home, busy, _]| {
        let mut buffer = home.alloc::<u8>(1).unwrap();
        let (small, rest) = context.split(2).unwrap();
        buffer.raw_on(&small.stream().unwrap()).unwrap();
        drop((small, rest));
        let busy = bystander(&busy);
        home.fill(&mut buffer, 1).unwrap();
        assert!(!busy.is_done().unwrap());
    });
}

#[test]
fn a_first_use_after_a_nested_capture_follows_only_the_home_stream() {
    held(|_, [home, outer, other]| {
        let (mut buffer, mut copy) = (home.alloc::<u8>(2).unwrap(), other.alloc(2).unwrap());
        let work = |_: &Stream| {
            let _nested = Graph::capture(&home, |_| Ok(()));
            home.fill(&mut buffer, 7)?;
            std::thread::scope(|scope| {
                scope.spawn(|| other.copy_into(&buffer, &mut copy)).join().unwrap()
            })
        };
        // The driver refuses to instantiate inside a capture, and ends that one too.
        Graph::capture(&outer, work).ok();
        assert_eq!(calls("cuMemFree_v2"), 0, "the device was waited for");
        assert_eq!(copy.to_vec().unwrap(), [7; 2]);
    });
}

#[test]
fn a_dropped_pool_keeps_only_the_block_that_was_given_up() {
    held(|context, [stream, ..]| {
        let (before, pool) = (context.free_memory().unwrap(), MemoryPool::new(context).unwrap());
        let raw = pool.alloc::<u8>(&stream, 100).unwrap().into_raw();
        drop(pool.alloc::<u8>(&stream, 1 << 20).unwrap());
        drop(pool);
        assert_eq!(context.free_memory().unwrap(), before - 100);
        let waits = calls("cuCtxSynchronize");
        (0..3).for_each(|_| stream.synchronize().unwrap());
        assert_eq!(calls("cuCtxSynchronize"), waits);
        // SAFETY: the block was just given up.
        drop(unsafe { DeviceBuffer::<u8>::from_raw(context, raw, 100) });
    });
}

#[test]
fn threads_that_race_to_make_the_pools_share_them() {
    Case::new().simulated().run(|_| {
        simulator::reset(0);
        for _ in 0..200 {
            let (context, start) = (context(0), std::sync::Barrier::new(4));
            let first_allocation = || {
                let stream = context.stream().unwrap();
                start.wait();
                stream.alloc::<u8>(1).unwrap()
            };
            let _buffers = std::thread::scope(|scope| {
                [(); 4].map(|()| scope.spawn(first_allocation)).map(|it| it.join().unwrap())
            });
            assert_eq!(calls("cuMemPoolCreate") - calls("cuMemPoolDestroy"), 1);
        }
        simulator::finish(&[]);
    });
}

#[test]
fn only_a_primary_context_stays_current_for_good() {
    held(|first, _| {
        let current = || {
            let mut raw = std::ptr::null_mut();
            // SAFETY: the output is valid.
            unsafe { cuCtxGetCurrent(&raw mut raw) }.map(|()| raw).unwrap()
        };
        let second = context(1);
        for context in [&second, first] {
            context.make_current().unwrap();
            assert_eq!(current(), context.as_raw());
        }
        let mut raw = std::ptr::null_mut();
        // SAFETY: the new context is destroyed after its only use.
        unsafe {
            cuCtxCreate_v2(&raw mut raw, 0, 0).unwrap();
            assert!(
                Context::borrow_raw(raw)
                    .make_current()
                    .unwrap_err()
                    .to_string()
                    .contains("primary")
            );
            cuCtxDestroy_v2(raw).unwrap();
        }
    });
}

struct Copier;

#[cuda_api]
impl Copier {
    #[unsafe(call(cuMemcpyDtoDAsync_v2(to, from, from.len(), stream)))]
    fn copy(stream: &Stream, from: DeviceView<'_, u8>, to: &mut DeviceBuffer<u8>) -> Result<()>;

    #[unsafe(call(cuMemsetD8_v2(to, 5, to.len())))]
    fn set_anywhere(to: &mut DeviceBuffer<u8>) -> Result<()>;

    #[unsafe(call(cuMemsetD8Async(workspace[size], 5, workspace.len(), stream)))]
    fn scribble(stream: &Stream, size: i32) -> Result<()>;
}

#[test]
fn derived_methods_take_part_in_the_order() {
    held(|context, [first, second, third]| {
        let (mut from, mut to) = (first.alloc_from(&[1, 2, 3]).unwrap(), third.alloc(3).unwrap());
        Copier::copy(&second, from.as_view(), &mut to).unwrap();
        first.fill(&mut from, 0).unwrap();
        assert_eq!(to.to_vec().unwrap(), [1, 2, 3]);
        Copier::set_anywhere(&mut from).unwrap();
        assert_eq!(from.to_vec().unwrap(), [5; 3]);

        let before = calls("cuMemAllocFromPoolAsync");
        (0..3).for_each(|_| Copier::scribble(&second, 5000).unwrap());
        assert_eq!(calls("cuMemAllocFromPoolAsync") - before, 1);
        assert_eq!(
            Copier::scribble(&second, -1).unwrap_err().to_string(),
            "cuMemsetD8Async: `workspace` cannot have -1 bytes"
        );
        let elsewhere = simulator::context(1).stream().unwrap();
        assert!(
            Copier::copy(&elsewhere, from.as_view(), &mut to)
                .unwrap_err()
                .to_string()
                .ends_with("`to` is in another context")
        );
        assert_eq!(to.context(), context);
    });
}
