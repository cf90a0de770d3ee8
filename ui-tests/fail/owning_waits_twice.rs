use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy, never_waits, never_synchronizes))]
pub struct Pool;

fn main() {}
