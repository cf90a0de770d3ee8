use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuDriverGetVersion(out), cuDeviceGetCount(out)))]
    pub fn f() -> Result<i32>;
}

fn main() {}
