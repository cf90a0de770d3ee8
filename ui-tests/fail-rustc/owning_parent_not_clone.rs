use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, parent = Event, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

fn main() {}
