//! Graphs within graphs, and conditions.

#![forbid(unsafe_code)]

use std::panic::{self, AssertUnwindSafe};

use cuda_api::driver::*;
use cuda_api::{Error, Result};
use cuda_api_tests::{Declared, Kernels};

scenarios!(
    a_replay_in_a_recording_becomes_a_child_that_is_kept,
    a_child_has_its_latest_recording_and_values,
    a_condition_is_read_at_each_replay,
    loops_nest_and_run_the_same_eagerly,
    a_body_keeps_in_order_with_other_branches,
    a_streams_work_after_a_body_follows_its_work_inside,
    events_and_parameters_cross_a_bodys_borders,
    a_body_may_fail_or_panic,
    what_cannot_be_nested_is_named,
);

fn set_up(context: &Context) -> (Declared, Stream, DeviceBuffer<u32>) {
    let stream = context.stream().unwrap();
    let sum = stream.alloc_zeroed(1).unwrap();
    (Kernels::load(context).unwrap().declared, stream, sum)
}

/// Adds `value` to `sum`, through a temporary.
fn add<'a>(
    kernels: &Declared,
    stream: &Stream,
    sum: impl Into<DeviceViewMut<'a, u32>>,
    value: impl Scalar<u32>,
) -> Result<()> {
    let (mut addend, one) = (stream.alloc(1)?, LaunchConfig::for_elements(1));
    kernels.fill(stream, one, &mut addend, value)?;
    kernels.accumulate(stream, one, sum.into(), &addend)
}

fn word(stream: &Stream, value: u32) -> Result<DeviceBuffer<u32>> {
    let mut word = stream.alloc(1)?;
    stream.fill(&mut word, value).map(|()| word)
}

fn a_replay_in_a_recording_becomes_a_child_that_is_kept(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (mut child, ()) =
        RecordedGraph::record(&stream, |it| add(&kernels, it, &mut sum, 10)).unwrap();
    let side = context.stream().unwrap();
    let (mut parent, copy) = RecordedGraph::record(&stream, |stream| {
        child.replay(&side)?;
        add(&kernels, stream, &mut sum, 1)?;
        child.replay(stream)?;
        side.alloc_from(&sum)
    })
    .unwrap();
    child.replay(&side).unwrap();
    drop((child, kernels, sum));
    (0..2).for_each(|_| _ = parent.replay(&stream).unwrap());
    assert_eq!(copy.to_vec().unwrap(), [52]);
}

fn a_child_has_its_latest_recording_and_values(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (mut first, value) = (stream.alloc_zeroed(1).unwrap(), Parameter::new(1));
    let (mut child, ()) =
        RecordedGraph::record(&stream, |it| add(&kernels, it, &mut first, value)).unwrap();
    child.update(&stream, |it| add(&kernels, it, &mut sum, value)).unwrap();
    drop(first);
    child.set(value, 20).unwrap();
    let (mut parent, ()) = RecordedGraph::record(&stream, |it| child.replay(it).map(drop)).unwrap();
    child.set(value, 300).unwrap();
    parent.replay(&stream).unwrap();
    child.replay(&stream).unwrap();
    parent.update(&stream, |it| child.replay(it).map(drop)).unwrap();
    parent.replay(&stream).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [620]);
}

fn a_condition_is_read_at_each_replay(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (mut flag, value) = (word(&stream, 0).unwrap(), Parameter::new(0));
    let mut work = |stream: &Stream| {
        stream.run_if(&flag, |_| Ok::<_, Error>(()))?;
        stream.run_if(&flag, |stream| add(&kernels, stream, &mut sum, value))
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, &mut work).unwrap();
    graph.update(&stream, work).unwrap();
    for (condition, addend) in [(0, 1), (1, 10), (0, 100), (1 << 31, 1000)] {
        stream.fill(&mut flag, condition).unwrap();
        graph.set(value, addend).unwrap();
        graph.replay(&stream).unwrap();
    }
    assert_eq!(sum.to_vec().unwrap(), [1010]);
}

fn loops_nest_and_run_the_same_eagerly(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (mut child, ()) =
        RecordedGraph::record(&stream, |it| add(&kernels, it, &mut sum, 100)).unwrap();
    // It adds 3 + 2 + 1, and 100 twice.
    let mut work = |outer: &Stream| {
        outer.run_while(&mut word(outer, 3)?, |stream, mut rows| {
            stream.run_while(&mut outer.alloc_from(&rows)?, |stream, columns| {
                add(&kernels, outer, &mut sum, 1)?;
                add(&kernels, stream, columns, u32::MAX)
            })?;
            add(&kernels, stream, &mut rows, u32::MAX)?;
            stream.run_if(&rows, |stream| child.replay(stream).map(drop))
        })?;
        outer.run_while(&mut word(outer, 0)?, |stream, _| add(&kernels, stream, &mut sum, 5000))
    };
    work(&stream).unwrap();
    let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
    (0..2).for_each(|_| _ = graph.replay(&stream).unwrap());
    assert_eq!(sum.to_vec().unwrap(), [3 * 206]);
}

fn a_body_keeps_in_order_with_other_branches(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (side, one) = (context.stream().unwrap(), LaunchConfig::for_elements(1));
    let (mut graph, copy) = RecordedGraph::record(&stream, |stream| {
        kernels.spin(&side, one, 2_000_000)?;
        kernels.fill(&side, one, &mut sum, 7)?;
        stream.run_while(&mut word(stream, 2)?, |stream, turns| {
            kernels.spin(&side, one, 2_000_000)?;
            add(&kernels, &side, turns, u32::MAX)?;
            add(&kernels, stream, &mut sum, 10)
        })?;
        context.stream()?.alloc_from(&sum)
    })
    .unwrap();
    graph.replay(&stream).unwrap();
    assert_eq!(copy.to_vec().unwrap(), [27]);
}

fn a_streams_work_after_a_body_follows_its_work_inside(context: &Context) {
    let (kernels, stream, _) = set_up(context);
    let (side, mut unordered) =
        (context.stream().unwrap(), DeviceBuffer::zeroed(context, 1).unwrap());
    let (mut graph, ()) = RecordedGraph::record(&stream, |stream| {
        stream.run_if(&word(stream, 1)?, |_| {
            kernels.spin(&side, LaunchConfig::for_elements(1), 2_000_000)?;
            side.fill(&mut unordered, 1)
        })?;
        side.fill(&mut unordered, 2)
    })
    .unwrap();
    graph.replay(&stream).unwrap().wait().unwrap();
    assert_eq!(unordered.to_vec().unwrap(), [2]);
}

fn events_and_parameters_cross_a_bodys_borders(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (side, [before, inside]) =
        (context.stream().unwrap(), [(); 2].map(|()| Event::new(context).unwrap()));
    let values = [1, 10, 100].map(Parameter::new);
    let (mut graph, ()) = RecordedGraph::record(&stream, |stream| {
        add(&kernels, &side, &mut sum, values[0])?;
        side.record(&before)?;
        stream.run_if(&word(stream, 1)?, |stream| {
            stream.wait_for(&before)?;
            add(&kernels, stream, &mut sum, values[1])?;
            stream.record(&inside)
        })?;
        side.wait_for(&inside)?;
        add(&kernels, &side, &mut sum, values[2])
    })
    .unwrap();
    graph.replay(&stream).unwrap();
    values.into_iter().for_each(|it| graph.set(it, 2 * it.value()).unwrap());
    graph.replay(&stream).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [333]);
}

fn a_body_may_fail_or_panic(context: &Context) {
    let (kernels, stream, mut sum) = set_up(context);
    let (flag, side) = (word(&stream, 1).unwrap(), context.stream().unwrap());
    type Ending<'a> = &'a dyn Fn(&Stream) -> Result<()>;
    let endings: [Ending; 4] = [
        &|_| Err(Error::invalid_argument("its own")),
        &|_| panic!("on purpose"),
        &Stream::synchronize,
        // The driver gives the capture up.
        &|stream| kernels.spin(stream, LaunchConfig::new([1; 3], [4096, 1, 1]), 1),
    ];
    for (ending, is_nested) in endings.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let recorded = RecordedGraph::record(&stream, |stream| {
            let body = |stream: &Stream| {
                add(&kernels, &side, &mut sum, 1)?;
                if is_nested { stream.run_if(&flag, ending) } else { ending(stream) }
            };
            panic::catch_unwind(AssertUnwindSafe(|| stream.run_if(&flag, body))).ok();
            // Neither may run, nor harm what is left of the recording.
            add(&kernels, stream, &mut sum, 100).ok();
            panic::catch_unwind(AssertUnwindSafe(|| ending(stream))).ok();
            Ok::<_, Error>(())
        });
        assert!(recorded.is_err());
    }
    stream.run_if(&flag, |stream| add(&kernels, stream, &mut sum, 2)).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [2]);
}

fn what_cannot_be_nested_is_named(context: &Context) {
    let (_, stream, flag) = set_up(context);
    let nothing = |_: &Stream| Ok::<_, Error>(());
    let conditional = RecordedGraph::record(&stream, |it| it.run_if(&flag, nothing)).unwrap().0;
    let with_host = RecordedGraph::record(&stream, |it| it.alloc_from(&[1])).unwrap().0;
    for mut child in [conditional, with_host] {
        let error = RecordedGraph::record(&stream, |it| child.replay(it).map(drop)).unwrap_err();
        assert!(error.to_string().contains("has a condition or copies host memory"), "{error}");
    }
    let two = stream.alloc(2).unwrap();
    let eager = stream.run_if(&two, nothing).unwrap_err();
    let recorded = RecordedGraph::record(&stream, |it| it.run_if(&two, nothing)).unwrap_err();
    assert_eq!(
        [eager, recorded].map(|it| it.to_string()),
        ["a condition is one element, not 2"; 2]
    );
}
