use cuda_api::driver::*;
use cuda_api::{Attribute, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(attribute(get = cuMemPoolGetAttribute(self, key)))]
    pub const THRESHOLD: Attribute<Self, u64> = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

pub fn read(pool: &Pool) -> bool {
    pool.get(Pool::THRESHOLD).is_ok()
}

fn main() {}
