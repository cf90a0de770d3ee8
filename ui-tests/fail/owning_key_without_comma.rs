use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool shared)]
pub struct Pool;

fn main() {}
