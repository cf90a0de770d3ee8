use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuMemPoolTrimTo(self, out)))]
    pub fn trim(&self) -> Result<usize>;
}

fn main() {}
