use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuMemPoolTrimTo(self, 0)))]
    pub fn trim(&self) -> bool;
}

fn main() {}
