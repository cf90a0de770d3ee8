use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuStreamDestroy_v2))]
pub struct Pool;

fn main() {}
