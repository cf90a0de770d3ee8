use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

pub fn send(pool: Pool) {
    std::thread::spawn(move || drop(pool));
}

fn main() {}
