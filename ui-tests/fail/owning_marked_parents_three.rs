use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(f(out)))]
    pub fn new(#[parent] a: &Context, #[parent] b: &Module, #[parent] c: &Kernel) -> Result<Self>;
}

fn main() {}
