#![forbid(unsafe_code)]

use cuda_api::driver::*;
use cuda_api::{Attribute, cuda_api};

#[cuda_api(handle = CUmemoryPool)]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(attribute(get = cuMemPoolGetAttribute, set = cuMemPoolSetAttribute))]
    pub const THRESHOLD: Attribute<Self, u64> = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

fn main() {}
