use cuda_api::driver::*;
use cuda_api::{Attribute, Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(attribute(get = cuMemPoolGetAttribute))]
    pub const THRESHOLD: Attribute<Self, u64> = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

pub fn write(pool: &Pool) -> Result<()> {
    pool.set(Pool::THRESHOLD, 0)
}

fn main() {}
