use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, parent = (Context, Module), unsafe(destroy = cuMemPoolDestroy(parent, self)))]
pub struct Pool;

fn main() {}
