use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuGraphGetNodes(graph, out[..], out.count()), retry = 7))]
    pub fn nodes(graph: CUgraph) -> Result<Vec<CUgraphNode>>;
}

fn main() {}
