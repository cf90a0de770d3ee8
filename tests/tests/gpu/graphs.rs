//! What only a GPU can show of recorded graphs and awaits. The scenarios have the rest.

use std::thread;

use cuda_api::driver::*;
use cuda_api::{Error, Result, cuda_api};
use cuda_api_tests::{Kernels, block_on};

use crate::context;

#[derive(Clone, Copy)]
#[repr(C)]
struct Padded {
    flag: bool,
    value: f64,
}

const SOURCE: &str = r#"
#include <cooperative_groups.h>
struct Padded { bool flag; double value; };
__global__ void kinds(double *out, unsigned char small, Padded padded, float factor) {
    *out = small + (padded.flag ? padded.value * factor : 0);
}
__global__ void together(int *out, int value) {
    auto grid = cooperative_groups::this_grid();
    if (grid.is_valid()) grid.sync();
    *out = grid.is_valid() * value;
}
__global__ void clustered(int *out, int value) { *out = cooperative_groups::this_cluster().num_blocks() * value; }
__global__ void __cluster_dims__(2) paired(int *out) { *out = cooperative_groups::this_cluster().num_blocks(); }
__global__ void roomy(int *out, int value) {
    extern __shared__ volatile int words[];
    words[25000] = value;
    *out = words[25000];
}
__global__ void dependent(int *out, int value) {
    asm volatile("griddepcontrol.wait;");
    *out += value;
}
__global__ void early(int *out, int value) {
    asm volatile("griddepcontrol.launch_dependents;");
    for (int i = 0; i < 50; i++) __nanosleep(1000000);
    *out = value;
}
__global__ void heedless() {}
"#;

#[cuda_api(kernels = Ops, source = SOURCE)]
unsafe extern "C" {
    safe fn kinds(#[slice(len = 1)] out: *mut f64, small: u8, padded: Padded, factor: f32);
    safe fn together(#[slice(len = 1)] out: *mut i32, value: i32);
    safe fn clustered(#[slice(len = 1)] out: *mut i32, value: i32);
    safe fn paired(#[slice(len = 1)] out: *mut i32);
    #[launch(shared = 100_004)]
    safe fn roomy(#[slice(len = 1)] out: *mut i32, value: i32);
    safe fn dependent(#[slice(len = 1)] out: *mut i32, value: i32);
    safe fn early(#[slice(len = 1)] out: *mut i32, value: i32);
    safe fn heedless();
}

const ONE: LaunchConfig = LaunchConfig::new([1; 3], [1; 3]);

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn parameters_of_every_kind_leave_a_launchs_options_alone() -> Result<()> {
    let stream = context().stream()?;
    let (small, value) = (Parameter::new(1), Parameter::new(1));
    let padded = Parameter::new(Padded { flag: false, value: 0.0 });
    let work = |stream: &Stream| {
        let ops = Ops::compile(stream.context())?;
        let (mut real, mut whole) = (stream.alloc(1)?, stream.alloc(3)?);
        let blocks = LaunchConfig::new([4, 1, 1], [1; 3]);
        ops.kinds(stream, ONE, &mut real, small, padded, 0.5)?;
        ops.together(stream, blocks.cooperative(), whole.slice_mut(..1), value)?;
        ops.clustered(stream, blocks.with_cluster([4, 1, 1]), whole.slice_mut(1..2), value)?;
        ops.roomy(stream, ONE.with_shared_memory(100_004), whole.slice_mut(2..), value)?;
        ops.dependent(stream, ONE.programmatic(), whole.slice_mut(2..), value)?;
        Ok::<_, Error>((real, whole))
    };
    let (mut graph, mut results) = RecordedGraph::record(&stream, work)?;
    for round in 1..4 {
        graph.set(small, 200)?;
        graph.set(padded, Padded { flag: true, value: round.into() })?;
        graph.set(value, round)?;
        graph.replay(&stream)?;
        assert_eq!(results.0.to_vec()?, [200.0 + f64::from(round) / 2.0]);
        assert_eq!(results.1.to_vec()?, [round, 4 * round, 2 * round]);
        results = graph.update(&stream, work)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn an_update_takes_the_new_clusters() -> Result<()> {
    let stream = context().stream()?;
    let (ops, mut size) = (Ops::compile(stream.context())?, stream.alloc(1)?);
    let blocks = LaunchConfig::new([4, 1, 1], [1; 3]);
    for is_a_child in [false, true] {
        let (mut graph, ()) = RecordedGraph::record(&stream, |_| Ok::<_, Error>(()))?;
        let mut handles = Vec::new();
        for wanted in [1, 1, 4, 4, 1, 2, 2, 4, 2, 1] {
            let mut work = |stream: &Stream| match wanted {
                1 => ops.clustered(stream, blocks, &mut size, 1),
                2 => ops.paired(stream, blocks, &mut size),
                _ => ops.clustered(stream, blocks.with_cluster([4, 1, 1]), &mut size, 1),
            };
            if is_a_child {
                let (mut child, ()) = RecordedGraph::record(&stream, work)?;
                graph.update(&stream, |stream| child.replay(stream).map(drop))?;
            } else {
                graph.update(&stream, &mut work)?;
            }
            graph.replay(&stream)?;
            assert_eq!(size.to_vec()?, [wanted], "after {} updates", handles.len());
            handles.push(graph.as_raw());
        }
        assert!(handles[0] == handles[1] && handles[2] == handles[3], "it was not done in place");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn an_update_makes_a_launch_cooperative_and_plain_again() -> Result<()> {
    let stream = context().stream()?;
    let (ops, mut out) = (Ops::compile(stream.context())?, stream.alloc(1)?);
    let blocks = LaunchConfig::new([4, 1, 1], [1; 3]);
    let (mut graph, ()) = RecordedGraph::record(&stream, |_| Ok::<_, Error>(()))?;
    for wanted in [0, 1, 1, 0, 1] {
        let config = if wanted == 1 { blocks.cooperative() } else { blocks };
        graph.update(&stream, |stream| ops.together(stream, config, &mut out, 1))?;
        graph.replay(&stream)?;
        assert_eq!(out.to_vec()?, [wanted]);
    }
    Ok(())
}

/// A buffer is freed behind such work, so this must hold although the second kernel never waits.
#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn what_follows_a_programmatic_launch_follows_the_kernel_before_it() -> Result<()> {
    let (stream, other) = (context().stream()?, context().stream()?);
    let ops = Ops::compile(stream.context())?;
    for reader in [&stream, &other] {
        let work = |stream: &Stream| {
            let mut out = stream.alloc_zeroed(1)?;
            ops.early(stream, ONE, &mut out, 7)?;
            ops.heedless(stream, ONE.programmatic())?;
            let mut sum = reader.alloc_zeroed(1)?;
            ops.dependent(reader, ONE, &mut out, 1)?;
            reader.copy_into(&out, &mut sum).map(|()| sum)
        };
        assert_eq!(work(&stream)?.to_vec()?, [8], "eagerly");
        let (mut graph, sum) = RecordedGraph::record(&stream, work)?;
        graph.replay(&stream)?;
        assert_eq!(sum.to_vec()?, [8], "in a graph");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU, and a process of its own"]
fn a_fault_wakes_every_task_with_its_error() -> Result<()> {
    let context = context();
    let (kernels, stream) = (Kernels::load(&context)?.declared, context.stream()?);
    let (buffer, pinned) = (stream.alloc::<u8>(1)?, context.alloc_pinned(1)?);
    let work = |it: &Stream| kernels.spin(it, ONE, 200_000_000).and(kernels.fault(it, ONE));
    let (mut graph, ()) = RecordedGraph::record(&stream, work)?;
    let replay = graph.replay(&stream)?.into_future();
    let (download, call) = (stream.try_download(&buffer, pinned)?, stream.call_host(|| Ok(()))?);
    let errors = thread::scope(|scope| {
        let tasks = [
            scope.spawn(|| block_on(replay).unwrap_err()),
            scope.spawn(|| block_on(download).unwrap_err()),
            scope.spawn(|| block_on(call).unwrap_err()),
        ];
        tasks.map(|task| task.join().unwrap())
    });
    assert!(errors.iter().all(Error::is_sticky), "{errors:?}");
    Ok(())
}
