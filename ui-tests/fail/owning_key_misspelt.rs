use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, parnet = Context, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuMemPoolCreate(out, properties)))]
    pub unsafe fn new(#[parent] context: &Context, properties: &CUmemPoolProps) -> Result<Self>;
}

fn main() {}
