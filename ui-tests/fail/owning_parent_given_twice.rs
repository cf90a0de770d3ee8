use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(f(out), parent = context))]
    pub fn new(#[parent] context: &Context) -> Result<Self>;
}

fn main() {}
