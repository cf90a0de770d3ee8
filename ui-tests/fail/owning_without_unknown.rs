use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, without(as_ptr))]
pub struct Pool;

fn main() {}
