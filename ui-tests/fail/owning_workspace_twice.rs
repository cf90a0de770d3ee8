use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(f(workspace[8], workspace[8])))]
    pub fn f(&self) -> Result<()>;
}

fn main() {}
