use cuda_api::driver::*;
use cuda_api::{Borrowed, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy, Send))]
pub struct Pool;

pub fn send(pool: Borrowed<'static, Pool>) {
    std::thread::spawn(move || drop(pool));
}

fn main() {}
