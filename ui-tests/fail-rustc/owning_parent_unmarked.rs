use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, parent = Context, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuMemPoolCreate(out, properties)))]
    pub unsafe fn new(_context: &Context, properties: &CUmemPoolProps) -> Result<Self>;
}

fn main() {}
