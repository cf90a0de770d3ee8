//! Graphs that are safe to replay.

#![forbid(unsafe_code)]

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use cuda_api::driver::*;
use cuda_api::{Error, ErrorKind, Result};
use cuda_api_tests::{Declared, Kernels, Passing, block_on, elsewhere};

use super::frees;

scenarios!(
    the_same_code_runs_eagerly_and_in_a_graph,
    a_graph_keeps_all_that_it_uses_and_then_frees_it,
    temporaries_are_used_again_within_a_recording,
    replays_keep_in_order_with_other_streams,
    other_streams_become_branches,
    a_parameter_changes_only_later_replays,
    an_update_keeps_each_parameter_with_its_launch,
    an_update_may_have_another_shape_or_fail,
    an_updated_graph_is_dropped_beside_another_threads_recording,
    pinned_buffers_are_reached_between_replays,
    what_cannot_be_recorded_is_named,
    a_recording_may_fail_or_panic,
    other_threads_go_on_using_the_stream,
);

const LEN: usize = 300;

fn all() -> LaunchConfig {
    LaunchConfig::for_elements(LEN)
}

fn set_up(context: &Context) -> (Declared, Stream, DeviceBuffer<u32>) {
    let stream = context.stream().unwrap();
    let sum = stream.alloc_zeroed(LEN).unwrap();
    (Kernels::load(context).unwrap().declared, stream, sum)
}

/// Adds `value` to `sum`, through a temporary.
fn add(
    kernels: &Declared,
    stream: &Stream,
    sum: &mut DeviceBuffer<u32>,
    value: impl Scalar<u32>,
) -> Result<()> {
    let mut addend = stream.alloc(LEN)?;
    kernels.fill(stream, all(), &mut addend, value)?;
    kernels.accumulate(stream, all(), sum, &addend)
}

#[track_caller]
fn holds(buffer: &DeviceBuffer<u32>, value: u32) {
    assert_eq!(buffer.to_vec().unwrap(), [value; LEN]);
}

fn the_same_code_runs_eagerly_and_in_a_graph(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let mut step = |stream: &Stream| {
        add(&kernels, stream, &mut sum, Parameter::new(2))?;
        let (mut values, mut padded) = (vec![1; LEN], stream.alloc_zeroed::<u32>(LEN)?);
        kernels.accumulate(stream, all(), &mut sum, &stream.alloc_from(&values)?)?;
        values.fill(9);
        stream.copy_rows(&values, &mut padded, Rows::new(2, 1).with_pitches(5, 2))?;
        Ok::<_, Error>((sum.try_clone()?, padded))
    };
    holds(&step(&stream).unwrap().0, 3);
    let (mut graph, (copy, padded)) = RecordedGraph::record(&stream, step).unwrap();
    holds(&sum, 3);
    for round in 2..5 {
        graph.replay(&stream).unwrap();
        holds(&copy, 3 * round);
    }
    assert_eq!(padded.to_vec().unwrap()[..4], [9, 0, 9, 0]);
    assert_eq!((copy.stream(), graph.context()), (Some(&stream), context));
}

fn a_graph_keeps_all_that_it_uses_and_then_frees_it(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    frees(context, move |mut large| {
        let ones = DeviceBuffer::from_slice(context, &[1_u32; LEN]).unwrap();
        let work = |stream: &Stream| {
            let (kernels, ones) = (kernels, ones);
            let mut words = large.cast_mut::<u32>()?;
            stream.copy_into(&ones, words.slice_mut(..LEN))?;
            kernels.accumulate(stream, all(), &mut sum, words.slice(..LEN))
        };
        let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
        drop(large);
        (0..3).for_each(|_| _ = graph.replay(&stream).unwrap());
        drop(graph);
        holds(&sum, 3);
    });
}

fn temporaries_are_used_again_within_a_recording(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let in_use = || context.memory_pool().unwrap().statistics().unwrap().in_use;
    let before = in_use();
    let layers = |stream: &Stream| (1..=20).try_for_each(|it| add(&kernels, stream, &mut sum, it));
    let (mut graph, ()) = RecordedGraph::record(&stream, layers).unwrap();
    assert_eq!(in_use(), 2 * before);
    graph.replay(&stream).unwrap();
    drop(graph);
    assert_eq!(in_use(), before);
    holds(&sum, 210);
}

fn replays_keep_in_order_with_other_streams(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (writer, player) = (context.stream().unwrap(), context.stream().unwrap());
    let mut input = stream.alloc::<u32>(LEN).unwrap();
    let work = |stream: &Stream| {
        kernels.spin(stream, LaunchConfig::for_elements(1), 200_000)?;
        kernels.accumulate(stream, all(), &mut sum, &input)
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
    for value in 1..=10 {
        writer.fill(&mut input, value).unwrap();
        graph.replay(if value % 3 == 0 { &stream } else { &player }).unwrap();
    }
    drop((graph, input));
    let _successor = stream.alloc_zeroed::<u32>(LEN).unwrap();
    holds(&sum, 55);
}

fn other_streams_become_branches(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (side, event) = (Stream::new(context).unwrap(), Event::new(context).unwrap());
    let mut unordered = DeviceBuffer::<u32>::zeroed(context, LEN).unwrap();
    let work = |main: &Stream| {
        kernels.spin(main, LaunchConfig::for_elements(1), 200_000)?;
        main.fill(&mut unordered, 10)?;
        main.record(&event)?;
        add(&kernels, main, &mut sum, 1)?;
        side.wait_for(&event)?;
        let copy = side.alloc_from(&unordered)?;
        kernels.accumulate(&stream, all(), &mut sum, &copy)?;
        add(&kernels, &side, &mut sum, 100)
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
    holds(&sum, 0);
    (0..2).for_each(|_| _ = graph.replay(&stream).unwrap());
    holds(&sum, 222);
}

fn a_parameter_changes_only_later_replays(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (value, unused) = (Parameter::new(1), Parameter::new(1));
    let work = |stream: &Stream| {
        kernels.spin(stream, LaunchConfig::for_elements(1), 200_000)?;
        (0..2).try_for_each(|_| add(&kernels, stream, &mut sum, value))
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
    graph.replay(&stream).unwrap();
    for new in [10, 100, 1000] {
        graph.set(value, new).unwrap();
        graph.replay(&stream).unwrap();
    }
    graph.replay(&stream).unwrap().wait().unwrap();
    holds(&sum, 2 * 2111);
    assert!(graph.set(unused, 5).unwrap_err().to_string().contains("no launch"));
}

/// The two branches look alike, so only their order tells them apart.
fn an_update_keeps_each_parameter_with_its_launch(context: &Context) {
    let (stream, side) = (context.stream().unwrap(), context.stream().unwrap());
    let work = |main: &Stream| {
        let kernels = Kernels::load(context)?.declared;
        let fill = |stream: &Stream, value: u32| {
            let (mut buffer, value) = (stream.alloc::<u32>(LEN)?, Parameter::new(value));
            kernels.fill(stream, all(), &mut buffer, value).map(|()| (buffer, value))
        };
        Ok::<_, Error>([fill(main, 1)?, fill(&side, 2)?])
    };
    let (mut graph, old) = RecordedGraph::record(&stream, work).unwrap();
    let handle = graph.as_raw();
    graph.replay(&stream).unwrap();
    for round in 0..3 {
        let [(first, _), (second, parameter)] = graph.update(&stream, work).unwrap();
        assert_eq!(graph.as_raw(), handle, "it was not updated in place");
        graph.set(parameter, 7 + round).unwrap();
        graph.replay(&stream).unwrap();
        holds(&first, 1);
        holds(&second, 7 + round);
    }
    holds(&old[1].0, 2);
    assert!(graph.set(old[1].1, 0).is_err());
}

fn an_update_may_have_another_shape_or_fail(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (mut graph, ()) = RecordedGraph::record(&stream, |_| Ok::<_, Error>(())).unwrap();
    graph.replay(&stream).unwrap();
    graph.update(&stream, |stream| add(&kernels, stream, &mut sum, 1)).unwrap();
    graph.replay(&stream).unwrap();
    let value = Parameter::new(0);
    let twice = |stream: &Stream| (0..2).try_for_each(|_| add(&kernels, stream, &mut sum, value));
    graph.update(&stream, twice).unwrap();
    graph.update(&stream, Stream::synchronize).unwrap_err();
    graph.set(value, 10).unwrap();
    graph.replay(&stream).unwrap();
    holds(&sum, 21);
}

/// The driver's graphs then outlast their memory, and the second was never instantiated.
fn an_updated_graph_is_dropped_beside_another_threads_recording(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let work = |stream: &Stream| {
        let mut large = stream.alloc_zeroed::<u32>(8 << 20)?;
        kernels.fill(stream, all(), large.slice_mut(..LEN), 1)
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
    graph.update(&stream, work).unwrap();
    graph.replay(&stream).unwrap().wait().unwrap();
    let drop_elsewhere = |stream: &Stream| {
        thread::spawn(|| drop(graph)).join().unwrap();
        add(&kernels, stream, &mut sum, 1)
    };
    let (mut other, ()) = RecordedGraph::record(&stream, drop_elsewhere).unwrap();
    context.memory_pool().unwrap().trim().unwrap();
    other.replay(&stream).unwrap();
    holds(&sum, 1);
}

fn pinned_buffers_are_reached_between_replays(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let work = |stream: &Stream| {
        let mut addend = stream.alloc::<u32>(LEN)?;
        kernels.spin(stream, LaunchConfig::for_elements(1), 500_000)?;
        let input = stream.try_upload(context.alloc_pinned(LEN)?, &mut addend)?;
        kernels.accumulate(stream, all(), &mut sum, &addend)?;
        Ok::<_, Error>((input, stream.try_download(&sum, context.alloc_pinned(LEN)?)?))
    };
    let (mut graph, (input, output)) = RecordedGraph::record(&stream, work).unwrap();
    for (value, expected) in [(1, 1), (2, 3), (3, 6)] {
        graph.pinned_mut(&input).unwrap().fill(value);
        let replay = graph.replay(&stream).unwrap();
        if value == 2 {
            block_on(replay).unwrap();
        }
        assert_eq!(graph.pinned_mut(&output).unwrap(), [expected; LEN]);
    }
    assert!(output.wait().unwrap_err().to_string().contains("RecordedGraph::pinned_mut"));

    graph.replay(&stream).unwrap();
    graph.update(&stream, |_| Ok::<_, Error>(())).unwrap();
    let _successors = [(); 2].map(|()| context.alloc_pinned_from(&[77_u32; LEN]).unwrap());
    holds(&sum, 9);
    assert!(graph.pinned_mut(&input).unwrap_err().to_string().contains("not part of this graph"));
}

fn what_cannot_be_recorded_is_named(context: &Context) {
    let (kernels, stream) = (Kernels::load(context).unwrap(), context.stream().unwrap());
    let (other, event) = (context.stream().unwrap(), Event::new(context).unwrap());
    other.record(&event).unwrap();
    let buffer = || other.alloc::<u32>(1);
    let empty = |stream: &Stream| RecordedGraph::record(stream, |_| Ok::<_, Error>(()));
    type Attempt<'a> = &'a dyn Fn(&Stream) -> Result<()>;
    let attempts: [(&str, Attempt); 20] = [
        ("wait for a stream", &|stream| stream.synchronize()),
        ("wait for a stream", &|_| other.synchronize()),
        ("question about a stream", &|stream| stream.is_done().map(drop)),
        ("wait for the context", &|_| context.synchronize()),
        ("wait for an event", &|_| event.synchronize()),
        ("recorded outside", &|stream| stream.wait_for(&event)),
        ("an await", &|stream| block_on(stream.done())),
        ("borrowed host memory", &|_| buffer()?.to_vec().map(drop)),
        ("borrowed host memory", &|stream| stream.copy_into(&buffer()?, &mut [0])),
        ("borrowed host memory", &|stream| stream.copy_rows(&buffer()?, &mut [0], Rows::new(1, 1))),
        ("`write`", &|_| buffer()?.write(0, &[1])),
        ("default stream", &|_| DeviceBuffer::<u8>::zeroed(context, 1).map(drop)),
        ("default stream", &|_| Stream::legacy(context).fill(&mut buffer()?, 0)),
        ("a closure", &|stream| stream.call_host(|| Ok(())).map(drop)),
        ("untyped `launch`", &|stream| kernels.fill(stream, &mut buffer()?, 1, Passing::Reference)),
        ("`as_raw`", &|stream| {
            stream.as_raw();
            Ok(())
        }),
        ("buffer's `as_raw`", &|_| buffer().map(|buffer| _ = buffer.as_raw())),
        ("`raw_on`", &|_| buffer()?.raw_on(&other).map(drop)),
        ("`Graph::capture`", &|_| Graph::capture(&other, |_| Ok(())).map(drop)),
        ("inside a recording", &|stream| empty(stream).map(drop)),
    ];
    for (name, attempt) in attempts {
        for ignores_the_error in [false, true] {
            let work = |stream: &Stream| {
                attempt(stream).or_else(|it| if ignores_the_error { Ok(()) } else { Err(it) })
            };
            let error = RecordedGraph::record(&stream, work).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
            assert!(error.to_string().contains(name), "`{error}` does not name {name}");
        }
    }
    assert_eq!(stream.alloc_from(&[1, 2]).unwrap().to_vec().unwrap(), [1, 2]);
}

fn a_recording_may_fail_or_panic(context: &Context) {
    #[derive(Debug, PartialEq)]
    struct Own(bool);
    impl From<Error> for Own {
        fn from(_: Error) -> Self {
            Self(false)
        }
    }

    let (kernels, stream, mut sum) = set_up(context);
    let (side, mut private) = (context.stream().unwrap(), None);
    for panics in [false, true] {
        frees(context, |mut large| {
            let work = |stream: &Stream| -> Result<(), Own> {
                private = Some(stream.clone());
                add(&kernels, &side, &mut sum, 1)?;
                stream.fill(large.slice_mut(..1), 1)?;
                drop(large);
                assert!(!panics, "as this test intends");
                Err(Own(true))
            };
            let record = AssertUnwindSafe(|| RecordedGraph::record(&stream, work).unwrap_err());
            assert_eq!(panic::catch_unwind(record).ok(), (!panics).then_some(Own(true)));
        });
        for stream in [&stream, &side, private.as_ref().unwrap()] {
            add(&kernels, stream, &mut sum, 1).unwrap();
        }
    }
    holds(&sum, 6);
}

fn other_threads_go_on_using_the_stream(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let mut theirs = stream.alloc_zeroed(LEN).unwrap();
    let work = |private: &Stream| {
        add(&kernels, private, &mut sum, 1)?;
        let eagerly = || add(&kernels, &stream, &mut theirs, 5).and_then(|()| stream.synchronize());
        elsewhere(eagerly)
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
    graph.replay(&stream).unwrap();
    holds(&sum, 1);
    holds(&theirs, 5);
}
