use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[call(cuMemPoolTrimTo(self, keep))]
    pub fn trim_to(&self, keep: usize) -> Result<()>;
}

fn main() {}
