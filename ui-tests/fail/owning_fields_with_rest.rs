use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(f(out), Self { size: 0, ..other }))]
    pub fn new() -> Result<Self>;
}

fn main() {}
