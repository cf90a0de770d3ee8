//! When work runs.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::thread;

use cuda_api::driver::*;
use cuda_api_tests::simulator;

use crate::c::{self, LEGACY, ok};
use crate::passes;

#[test]
fn a_seed_decides_which_of_two_streams_goes_first() {
    passes(|_| {
        let winners = (0..32).map(|seed| {
            simulator::reset(seed);
            c::primary(0);
            let word = c::word();
            assert_eq!([1, 2].map(|byte| c::set(c::stream(), word, byte)), [0, 0]);
            c::read(LEGACY, word)
        });
        assert_eq!(BTreeSet::from_iter(winners), [1, 2].into());
    });
}

#[test]
fn work_runs_even_if_no_call_follows() {
    passes(|_| {
        simulator::reset(0);
        c::primary(0);
        let (sender, receiver) = mpsc::channel();
        c::call_host(LEGACY, move || sender.send(thread::current().id()).unwrap());
        assert_ne!(receiver.recv().unwrap(), thread::current().id());
    });
}

#[test]
fn a_pageable_upload_returns_before_it_has_landed() {
    passes(|_| {
        let (word, mut bytes) = (c::word(), [7_u8; 4]);
        ok!(cuMemcpyHtoD_v2(word, bytes.as_ptr().cast(), 4));
        bytes.fill(8);
        assert_ne!(c::peek(word), 7);
        assert_eq!(c::read(LEGACY, word), 7);
    });
}

#[test]
fn the_default_stream_orders_blocking_streams_only() {
    passes(|_| {
        let (word, apart, other) = (c::word(), c::non_blocking(), c::word());
        assert_eq!(c::set(apart, other, 9), 0);
        for (byte, stream) in (1..).zip([c::stream(), LEGACY, CU_STREAM_PER_THREAD, LEGACY]) {
            assert_eq!(c::set(stream, word, byte), 0);
        }
        assert_eq!((c::read(c::stream(), word), c::query(apart)), (4, 600));
    });
}

#[test]
fn each_thread_has_a_stream_of_its_own() {
    passes(|_| {
        assert_eq!(c::set(CU_STREAM_PER_THREAD, c::word(), 1), 0);
        assert_eq!(c::elsewhere(CU_STREAM_PER_THREAD, c::query), 0);
        assert_eq!(c::query(CU_STREAM_PER_THREAD), 600);
    });
}

#[test]
fn an_event_orders_only_the_work_before_it() {
    passes(|_| {
        let (first, second, word) = (c::non_blocking(), c::non_blocking(), c::word());
        c::launch(first, c::kernel(c::module(), c"fill"), &[word, 5, 1]);
        c::follow(second, first);
        assert_eq!(c::set(first, c::word(), 1), 0);
        assert_eq!((c::read(second, word), c::query(first)), (5, 600));
    });
}

#[test]
fn reads_need_no_order() {
    passes(|_| {
        let (shared, stream) = (c::word(), c::non_blocking());
        assert_eq!((c::set(stream, shared, 3), c::synchronize(stream)), (0, 0));
        ok!(cuMemcpyDtoDAsync_v2(c::word(), shared, 4, stream));
        assert_eq!(c::read(c::non_blocking(), shared), 3);
    });
}

#[test]
fn freeing_and_unloading_wait_for_their_own_device() {
    passes(|first| {
        c::primary(1);
        let far = c::stream();
        assert_eq!(c::set(far, c::word(), 1), 0);
        ok!(cuCtxPushCurrent_v2(first));
        let (stream, word, module) = (c::non_blocking(), c::word(), c::module());
        c::launch(stream, c::kernel(module, c"fill"), &[word, 5, 1]);
        ok!(cuModuleUnload(module));
        assert_eq!((c::peek(word), c::set(stream, word, 6)), (5, 0));
        ok!(cuMemFree_v2(word));
        assert_eq!((c::query(stream), c::query(far)), (0, 400));
        ok!(cuCtxPopCurrent_v2(std::ptr::null_mut()));
        assert_eq!(c::query(far), 600);
    });
}

#[test]
fn pool_memory_is_freed_in_its_streams_order() {
    passes(|_| {
        let (first, second) = (c::non_blocking(), c::non_blocking());
        let pool = ok!(|out| cuMemPoolCreate(out, &CUmemPoolProps::default()));
        let free = || ok!(|out| cuMemGetInfo_v2(out, &mut 0));
        let (before, word) = (free(), ok!(|out| cuMemAllocFromPoolAsync(out, 4, pool, first)));
        c::follow(second, first);
        assert_eq!((c::set(second, word, 1), free()), (0, before - 4));
        c::follow(first, second);
        ok!(cuMemFreeAsync(word, first));
        assert_eq!(c::query(second), 600);
        ok!(cuStreamSynchronize(first));
        ok!(cuMemPoolDestroy(pool));
        assert_eq!(free(), before);
    });
}

#[test]
fn only_an_odd_seed_reuses_handles() {
    passes(|_| {
        let reuses = |seed| {
            simulator::reset(seed);
            c::primary(0);
            let stream = c::stream();
            ok!(cuStreamDestroy_v2(stream));
            c::stream() == stream
        };
        assert_eq!([2, 3].map(reuses), [false, true]);
    });
}

#[test]
fn a_destroyed_context_stays_current_on_other_threads() {
    passes(|_| {
        let created = ok!(|out| cuCtxCreate_v2(out, 0, 1));
        assert_eq!(ok!(|out| cuCtxGetDevice(out)), 1);
        assert_eq!(c::elsewhere(created, |created| c::status!(cuCtxDestroy_v2(created))), 0);
        assert_eq!(c::query(LEGACY), 709);
    });
}
