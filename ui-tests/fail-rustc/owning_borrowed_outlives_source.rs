use cuda_api::driver::*;
use cuda_api::{Borrowed, Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuDeviceGetMemPool(out, 0)))]
    pub fn current(&self) -> Result<Borrowed<'_, Pool>>;
}

pub fn dangle(pool: Pool) -> Result<CUmemoryPool> {
    let current = pool.current()?;
    drop(pool);
    Ok(current.as_raw())
}

fn main() {}
