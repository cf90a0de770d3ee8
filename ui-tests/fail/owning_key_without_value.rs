use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, parent)]
pub struct Pool;

fn main() {}
