use cuda_api::driver::{Graph, Stream};

fn misuse(graph: &Graph, stream: &Stream) {
    let _ = unsafe { graph.launch(stream) };
}

fn main() {}
