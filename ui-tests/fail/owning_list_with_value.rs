use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(out = f(out[..], out.count())))]
    pub fn f(&self) -> Result<(i32, Vec<u8>)>;
}

fn main() {}
