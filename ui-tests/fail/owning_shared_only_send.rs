use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, shared, unsafe(Send))]
pub struct Pool;

fn main() {}
