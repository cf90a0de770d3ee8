use std::collections::BTreeSet;
use std::fs;

use cuda_api::cuda_api;
use cuda_api::driver::*;

use crate::context;

const SOURCE: &str = r#"
extern "C" __global__ void locate(unsigned *places, unsigned n) {
    for (long long start = clock64(); clock64() - start < 100000;) {}
    if (blockIdx.x < n) asm("mov.u32 %0, %%smid;" : "=r"(places[blockIdx.x]));
}
extern "C" __global__ void another() {}"#;

#[cuda_api(kernels = Ops, source = SOURCE)]
unsafe extern "C" {
    safe fn locate(#[slice(len = n)] places: *mut u32, n: u32);
}

/// Queues a launch that fills the GPU, and says where each block ran.
fn places(ops: &Ops, stream: &Stream) -> cuda_api::Result<DeviceBuffer<u32>> {
    let mut places = stream.alloc(4096)?;
    ops.locate(stream, LaunchConfig::new([4096, 1, 1], [1024, 1, 1]), &mut places).map(|()| places)
}

fn distinct(places: DeviceBuffer<u32>) -> BTreeSet<u32> {
    places.to_vec().unwrap().into_iter().collect()
}

#[test]
#[ignore = "needs a GPU"]
fn green_streams_and_their_graphs_keep_to_their_shares() {
    let context = context();
    let (ops, plain) = (Ops::compile(&context).unwrap(), context.stream().unwrap());
    let (small, rest) = context.split(16).unwrap();
    let [few, many] = [&small, &rest].map(|share| {
        let stream = share.stream().unwrap();
        let eager = distinct(places(&ops, &stream).unwrap());
        assert_eq!(eager.len(), share.multiprocessors() as usize);
        let (mut graph, recorded) = RecordedGraph::record(&stream, |it| places(&ops, it)).unwrap();
        graph.replay(&plain).unwrap();
        assert_eq!(distinct(recorded), eager);
        eager
    });
    assert!(few.is_disjoint(&many));

    let (mut graph, _) = RecordedGraph::record(&plain, |it| places(&ops, it)).unwrap();
    let all = &few | &many;
    for (stream, share) in
        [(small.stream(), &few), (rest.stream(), &many), (context.stream(), &all)]
    {
        let updated = graph.update(&stream.unwrap(), |it| places(&ops, it)).unwrap();
        graph.replay(&plain).unwrap();
        assert_eq!(distinct(updated), *share);
    }

    let stream = small.stream().unwrap();
    let (flag, mut inside) = (stream.alloc_from(&[1]).unwrap(), None);
    let work =
        |stream: &Stream| stream.run_if(&flag, |it| places(&ops, it).map(|it| inside = Some(it)));
    RecordedGraph::record(&stream, work).unwrap().0.replay(&stream).unwrap();
    assert_eq!(distinct(inside.unwrap()), few);
    let strays = |stream: &Stream| stream.run_if(&flag, |_| places(&ops, &plain).map(drop));
    assert!(
        RecordedGraph::record(&stream, strays)
            .unwrap_err()
            .to_string()
            .contains("one green context")
    );
}

#[cuda_api(kernels = Wide, source = "__global__ void __cluster_dims__(16) wide() {}")]
unsafe extern "C" {
    safe fn wide();
}

/// No graph is replayed here that the share might never start.
#[test]
#[ignore = "needs a GPU of compute capability 9.0"]
fn blocks_that_must_run_at_once_must_fit_their_share() {
    let context = context();
    let (ops, stream) = (Ops::compile(&context).unwrap(), context.split(8).unwrap().0.stream());
    let (stream, kernel) = (stream.unwrap(), ops.kernel_named("locate").unwrap());
    kernel.set(Kernel::ALLOWS_LARGE_CLUSTERS, 1).unwrap();
    // Each has a multiprocessor to itself.
    let blocks = |count| LaunchConfig::new([count, 1, 1], [1; 3]).with_shared_memory(200 << 10);
    let record = |config| {
        RecordedGraph::record(&stream, |it| ops.locate(it, config, &mut it.alloc(16)?))
            .map(|(graph, ())| graph)
    };
    for config in [blocks(8).cooperative(), blocks(16).with_cluster([2, 1, 1])] {
        record(config).unwrap().replay(&stream).unwrap().wait().unwrap();
    }
    let paired = blocks(16).with_cluster([2, 1, 1]).cooperative();
    for config in [blocks(16).cooperative(), paired, blocks(16).with_cluster([16, 1, 1])] {
        let error = record(config).expect_err(&format!("{config:?}")).to_string();
        assert!(error.contains("with 16 blocks that run at once: "), "{config:?}: {error}");
    }
    let wide = Wide::compile(&context).unwrap();
    wide.kernel_named("wide").unwrap().set(Kernel::ALLOWS_LARGE_CLUSTERS, 1).unwrap();
    let error = RecordedGraph::record(&stream, |it| wide.wide(it, blocks(16))).unwrap_err();
    assert!(error.to_string().contains("with 16 blocks that run at once: "), "{error}");
}

#[test]
#[ignore = "needs a GPU"]
fn attributes_and_kernel_names_are_what_a_kernel_finds() {
    let context = context();
    let (ops, device) = (Ops::compile(&context).unwrap(), context.device().unwrap());
    let found = distinct(places(&ops, &context.stream().unwrap()).unwrap());
    assert_eq!(device.query(DeviceAttribute::MULTIPROCESSORS).unwrap() as usize, found.len());
    assert_eq!(device.query(DeviceAttribute::WARP_SIZE).unwrap(), 32);
    assert_eq!(device.query(DeviceAttribute::CONSTANT_MEMORY).unwrap(), 64 << 10);
    assert!(device.query(DeviceAttribute::HAS_MEMORY_POOLS).unwrap());
    assert_eq!(ops.module().kernel_names().unwrap(), ["another", "locate"]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_is_drawn_as_it_was_last_recorded() {
    let context = context();
    let (ops, stream) = (Ops::compile(&context).unwrap(), context.stream().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let (path, mut values) = (folder.path().join("graph.dot"), stream.alloc(1).unwrap());
    let mut work = |stream: &Stream, blocks| {
        stream.fill(&mut values, 0)?;
        ops.locate(stream, LaunchConfig::new([blocks, 1, 1], [32, 1, 1]), &mut values)
    };
    let (mut graph, ()) = RecordedGraph::record(&stream, |it| work(it, 1111)).unwrap();
    graph.update(&stream, |it| work(it, 2222)).unwrap();
    graph.write_dot(&path).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    assert!(
        ["digraph", "locate", "2222,32", "MEMSET", "->"].iter().all(|it| text.contains(it)),
        "{text}"
    );
    let error = graph.write_dot(folder.path().join("missing/graph.dot")).unwrap_err();
    assert_eq!(error.io().unwrap().kind(), std::io::ErrorKind::NotFound);
}

#[test]
#[cfg(unix)]
fn the_kernels_have_their_signatures() {
    super::prove(Ops::prove);
}
