use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(attribute(get = cuMemPoolGetAttribute))]
    pub const THRESHOLD: u64 = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

fn main() {}
