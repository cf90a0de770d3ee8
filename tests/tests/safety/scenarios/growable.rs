//! Buffers that grow in place.

#![forbid(unsafe_code)]

use cuda_api::ErrorKind;
use cuda_api::driver::*;
use cuda_api_tests::{Kernels, elsewhere};

use super::LARGE;

scenarios!(
    growing_keeps_the_values_and_disturbs_no_work,
    shrinking_waits_for_other_streams_and_gives_memory_back,
    a_graph_keeps_the_memory_that_it_uses,
    a_refused_size_changes_nothing,
    new_threads_copy_across_its_pieces,
);

fn growing_keeps_the_values_and_disturbs_no_work(context: &Context) {
    let (kernels, stream) = (Kernels::load(context).unwrap().declared, context.stream().unwrap());
    let mut cache = GrowableBuffer::<u32>::new(&stream, LARGE).unwrap();
    let (mut expected, address) = (Vec::new(), cache.as_view().raw_on(&stream).unwrap());
    for (value, len) in (1..).zip([1, 1000, 1001, LARGE >> 8, LARGE >> 6]) {
        let (start, stream) = (cache.len(), context.stream().unwrap());
        cache.resize(len).unwrap();
        kernels.spin(&stream, LaunchConfig::for_elements(1), 1_000_000).unwrap();
        kernels
            .fill(&stream, LaunchConfig::for_elements(len), cache.slice_mut(start..), value)
            .unwrap();
        expected.resize(len, value);
    }
    assert!(cache.to_vec().unwrap() == expected);
    assert_eq!(cache.as_view().raw_on(&stream).unwrap(), address);
    assert!((cache.len()..=cache.max_len()).contains(&cache.capacity()));
}

fn shrinking_waits_for_other_streams_and_gives_memory_back(context: &Context) {
    let (kernels, stream) = (Kernels::load(context).unwrap().declared, context.stream().unwrap());
    let (mut cache, other) =
        (GrowableBuffer::<u8>::new(&stream, 2 * LARGE).unwrap(), context.stream().unwrap());
    cache.resize(10).unwrap();
    let before = context.free_memory().unwrap();
    let is_taken = || context.free_memory().unwrap() + LARGE / 2 < before;
    for escapes in [false, true] {
        cache.resize(LARGE).unwrap();
        assert!(is_taken());
        if escapes {
            cache.as_view().as_raw();
        }
        kernels.spin(&other, LaunchConfig::for_elements(1), 20_000_000).unwrap();
        other.fill(&mut cache, 7).unwrap();
        cache.resize(3).unwrap();
        assert!(other.is_done().unwrap() && !is_taken());
        assert_eq!(cache.to_vec().unwrap(), [7; 3]);
    }
    cache.resize(LARGE).unwrap();
    other.fill(&mut cache, 8).unwrap();
    drop(cache);
    assert!(!is_taken());
}

fn a_graph_keeps_the_memory_that_it_uses(context: &Context) {
    let stream = context.stream().unwrap();
    let mut cache = GrowableBuffer::<u8>::new(&stream, LARGE).unwrap();
    cache.resize(LARGE / 8).unwrap();
    let (mut graph, ()) = RecordedGraph::record(&stream, |it| it.fill(&mut cache, 5)).unwrap();
    cache.resize(0).unwrap();
    graph.replay(&stream).unwrap();
    cache.resize(LARGE / 4).unwrap();
    graph.replay(&stream).unwrap();
    assert_eq!(cache.slice(..4).to_vec().unwrap(), [5; 4]);
    drop(graph);
    cache.resize(0).unwrap();
    assert_eq!(cache.capacity(), 0);

    cache.resize(9).unwrap();
    let (mut graph, copy) = RecordedGraph::record(&stream, |stream| {
        stream.fill(&mut cache, 6)?;
        stream.alloc_from(&cache)
    })
    .unwrap();
    drop(cache);
    graph.replay(&stream).unwrap();
    assert_eq!(copy.to_vec().unwrap(), [6; 9]);
}

fn a_refused_size_changes_nothing(context: &Context) {
    let stream = context.stream().unwrap();
    let mut cache = GrowableBuffer::<u16>::new(&stream, 100).unwrap();
    cache.resize(2).unwrap();
    stream.copy_into(&[1, 2], &mut cache).unwrap();
    let error = cache.resize(101).unwrap_err();
    assert_eq!(error.to_string(), "a buffer that was reserved for 100 elements cannot grow to 101");
    let recorded = RecordedGraph::record(&stream, |_| cache.resize(3));
    assert_eq!(recorded.unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(cache.to_vec().unwrap(), [1, 2]);
    assert!(
        GrowableBuffer::<u8>::new(&stream, 1 << 62).unwrap_err().to_string().contains("reserving")
    );
    assert!(GrowableBuffer::<u8>::new(&stream, 0).unwrap().to_vec().unwrap().is_empty());
}

/// Such a thread has no current context.
fn new_threads_copy_across_its_pieces(context: &Context) {
    let (stream, len) = (context.stream().unwrap(), 3 << 20);
    let mut cache = GrowableBuffer::<u8>::new(&stream, len).unwrap();
    cache.resize(1).and_then(|()| cache.resize(len)).unwrap();
    let (mut plain, mut host) = (stream.alloc::<u8>(len).unwrap(), vec![1; len]);
    let (up, down) = (
        context.alloc_pinned_from(&vec![2; len]).unwrap(),
        context.alloc_pinned::<u8>(len).unwrap(),
    );
    elsewhere(|| stream.copy_into(&host, &mut cache)).unwrap();
    assert!(elsewhere(|| cache.to_vec()).unwrap() == host);
    elsewhere(|| stream.try_upload(up, &mut cache)?.wait()).unwrap();
    assert!(
        elsewhere(|| stream.try_download(&cache, down)?.wait()).unwrap().iter().all(|it| *it == 2)
    );
    elsewhere(|| stream.fill(cache.cast_mut::<[u8; 3]>()?, [3, 4, 5])).unwrap();
    elsewhere(|| stream.copy_into(&cache, &mut plain)).unwrap();
    elsewhere(|| stream.copy_into(&plain, &mut host)).unwrap();
    assert!(host.chunks(3).all(|it| it == [3, 4, 5]));

    let work = |stream: &Stream| stream.copy_into(&cache, &mut plain);
    let (mut graph, ()) = elsewhere(|| RecordedGraph::record(&stream, work)).unwrap();
    elsewhere(|| stream.fill(&mut cache, 6)).unwrap();
    elsewhere(|| graph.replay(&stream).map(drop)).unwrap();
    assert!(plain.to_vec().unwrap() == vec![6; len]);
}
