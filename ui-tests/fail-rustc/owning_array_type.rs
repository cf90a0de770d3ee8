use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuDeviceGetName(out[8], out.len(), 0)))]
    pub fn name() -> Result<Vec<f32>>;
}

fn main() {}
