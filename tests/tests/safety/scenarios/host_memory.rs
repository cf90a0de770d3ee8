//! Memory that the host and the device use in turns.

#![forbid(unsafe_code)]

use std::any::Any;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, thread};

use cuda_api::driver::*;
use cuda_api_tests::{Kernels, drop_in_host_function};

use super::frees;

scenarios!(
    the_host_sees_managed_memory_after_all_streams,
    registered_memory_is_used_in_place_and_given_back,
    a_graph_keeps_registered_memory_or_is_refused,
    memory_that_is_taken_back_before_a_body_fails_the_recording,
    no_replay_runs_beside_the_hosts_reference,
    new_memory_of_any_kind_releases_what_a_host_function_dropped,
);

const LEN: usize = 5000;

fn the_host_sees_managed_memory_after_all_streams(context: &Context) {
    let (kernels, all) =
        (Kernels::load(context).unwrap().declared, LaunchConfig::for_elements(LEN));
    let (stream, other) = (context.stream().unwrap(), context.stream().unwrap());
    let gpu = Place::Device(context.device().unwrap());
    let ones = ManagedBuffer::from_slice(&stream, &[1; LEN]).unwrap();
    let mut sum = ManagedBuffer::<u32>::zeroed(&stream, LEN).unwrap();
    for advice in [Advice::ReadMostly, Advice::Prefer(gpu), Advice::AccessedBy(Place::Host)] {
        ones.advise(.., advice).unwrap();
        sum.advise(1.., advice).and_then(|()| sum.withdraw_advice(1.., advice)).unwrap();
    }
    for round in 1..4 {
        sum.prefetch(&stream, .., gpu).unwrap();
        kernels.spin(&other, LaunchConfig::for_elements(1), 5_000_000).unwrap();
        kernels.accumulate(&other, all, &mut sum, &ones).unwrap();
        sum.prefetch(&stream, ..LEN / round, Place::Host).unwrap();
        let mut on_host = sum.on_host().unwrap();
        assert!(*on_host == [11 * round as u32 - 10; LEN]);
        on_host.iter_mut().for_each(|value| *value += 10);
    }
    assert!(stream.alloc_from(&sum).unwrap().to_vec().unwrap() == [33; LEN]);
    assert!(ManagedBuffer::<u64>::zeroed(&stream, 0).unwrap().on_host().unwrap().is_empty());
}

fn registered_memory_is_used_in_place_and_given_back(context: &Context) {
    let (kernels, all) =
        (Kernels::load(context).unwrap().declared, LaunchConfig::for_elements(LEN));
    let (stream, other) = (context.stream().unwrap(), context.stream().unwrap());
    let values = vec![1_u32; LEN];
    let (address, mut sum) = (values.as_ptr(), RegisteredBuffer::new(&stream, values).unwrap());
    // Small neighbours share pages with each other.
    let small = [2, 3].map(|it| RegisteredBuffer::new(&stream, Box::from([it])).unwrap());

    let copy = stream.alloc_from(&sum).unwrap();
    kernels.spin(&other, LaunchConfig::for_elements(1), 5_000_000).unwrap();
    kernels.accumulate(&other, all, &mut sum, &copy).unwrap();
    sum.on_host().unwrap()[0] += 5;
    stream.copy_into(&small[1], sum.slice_mut(1..2)).unwrap();
    stream.fill(sum.slice_mut(2..3), 9).unwrap();
    let values = sum.into_inner().unwrap();
    assert_eq!((values.as_ptr(), &values[..4]), (address, &[7, 3, 9, 2][..]));
    assert!(
        RegisteredBuffer::new(&stream, Vec::<u8>::new()).unwrap().into_inner().unwrap().is_empty()
    );

    let mut refused = None;
    let recorded = RecordedGraph::record(&stream, |stream| {
        refused = RegisteredBuffer::new(stream, values).unwrap_err().into_parts().1;
        Ok::<_, cuda_api::Error>(())
    });
    assert!(recorded.is_err() && refused.is_some_and(|values| values.as_ptr() == address));
}

fn a_graph_keeps_registered_memory_or_is_refused(context: &Context) {
    let stream = context.stream().unwrap();
    let [kept, taken] = [1, 2].map(|it| RegisteredBuffer::new(&stream, vec![it; LEN]).unwrap());
    let [(mut keeps, copy), (mut loses, _)] = [&kept, &taken]
        .map(|it| RecordedGraph::record(&stream, |stream| stream.alloc_from(it)).unwrap());
    drop(kept);
    loses.replay(&stream).unwrap();
    assert!(taken.into_inner().unwrap() == [2; LEN]);
    keeps.replay(&stream).unwrap();
    assert!(copy.to_vec().unwrap() == [1; LEN]);
    assert!(loses.replay(&stream).unwrap_err().to_string().contains("given up"));
}

fn memory_that_is_taken_back_before_a_body_fails_the_recording(context: &Context) {
    let stream = context.stream().unwrap();
    let mut values = RegisteredBuffer::new(&stream, vec![0; LEN]).unwrap();
    let flag = stream.alloc_from(&[1]).unwrap();
    let recorded = RecordedGraph::record(&stream, |stream| {
        stream.fill(&mut values, 7)?;
        thread::spawn(move || values.into_inner().unwrap()).join().unwrap();
        stream.run_if(&flag, |_| Ok::<_, cuda_api::Error>(()))
    });
    assert!(recorded.unwrap_err().to_string().contains("given up"));
}

fn no_replay_runs_beside_the_hosts_reference(context: &Context) {
    let (stream, is_over) = (context.stream().unwrap(), AtomicBool::new(false));
    let mut values = ManagedBuffer::<u32>::zeroed(&stream, 64).unwrap();
    let (mut graph, ()) = RecordedGraph::record(&stream, |it| it.fill(&mut values, 1)).unwrap();
    let changed = thread::scope(|scope| {
        scope.spawn(|| {
            let stream = context.stream().unwrap();
            while !is_over.load(Relaxed) {
                graph.replay(&stream).and_then(Replay::wait).ok();
            }
        });
        let changed = (0..100).filter(|_| {
            let mut on_host = values.on_host().unwrap();
            on_host.fill(0);
            thread::sleep(std::time::Duration::from_micros(100));
            std::hint::black_box(&mut *on_host) != [0; 64]
        });
        (changed.count(), is_over.store(true, Relaxed)).0
    });
    assert_eq!(changed, 0);

    mem::forget(values.on_host().unwrap());
    assert!(graph.replay(&stream).unwrap_err().to_string().contains("the host is accessing"));
    values.on_host().unwrap().fill(0);
    graph.replay(&stream).unwrap();
    assert_eq!(*values.on_host().unwrap(), [1; 64]);
}

fn new_memory_of_any_kind_releases_what_a_host_function_dropped(context: &Context) {
    let stream = context.stream().unwrap();
    type Make = fn(&Stream) -> Box<dyn Any>;
    let kinds: [Make; 3] = [
        |stream| Box::new(ManagedBuffer::<u8>::zeroed(stream, 1).unwrap()),
        |stream| Box::new(RegisteredBuffer::new(stream, vec![0_u8]).unwrap()),
        |stream| Box::new(GrowableBuffer::<u8>::new(stream, 1).unwrap()),
    ];
    for make in kinds {
        // Their drops would make the release too.
        let mut kept = None;
        frees(context, |buffer| {
            kept = Some((drop_in_host_function(&stream, buffer), make(&stream)))
        });
    }
}
