use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api(handle = CUevent, parent = Pool, unsafe(destroy = cuEventDestroy_v2, Send))]
pub struct Child<'a>;

fn main() {}
