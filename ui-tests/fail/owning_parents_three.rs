use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, parent = (Context, Module, Kernel))]
pub struct Pool;

fn main() {}
