#![forbid(unsafe_code)]

use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, unsafe(Send))]
pub struct Pool;

fn main() {}
