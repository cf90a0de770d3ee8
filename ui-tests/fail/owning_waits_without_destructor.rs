use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(never_waits))]
pub struct Pool;

fn main() {}
