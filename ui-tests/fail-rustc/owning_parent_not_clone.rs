use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, parent = Stream, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

fn main() {}
