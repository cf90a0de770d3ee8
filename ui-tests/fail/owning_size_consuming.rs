use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(f(out[g(self.into_raw(), out)])))]
    pub fn f(self) -> Result<Vec<u8>>;
}

fn main() {}
