use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUdeviceptr, parent = Context, unsafe(destroy = cuMemFreeAsync(self, parent)))]
pub struct Block;

fn main() {}
