use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy, Send))]
pub struct Pool;

pub fn share(pool: &'static Pool) {
    std::thread::spawn(move || pool.as_raw().is_null());
}

fn main() {}
