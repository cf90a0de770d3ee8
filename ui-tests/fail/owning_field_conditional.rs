use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool)]
pub struct Pool {
    #[cfg(unix)]
    pub size: usize,
}

fn main() {}
