use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUdeviceptr, unsafe(destroy = cuMemFreeAsync))]
pub struct Block;

fn main() {}
