use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy(parent, self)))]
pub struct Pool;

fn main() {}
