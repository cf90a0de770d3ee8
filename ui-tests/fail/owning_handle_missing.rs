use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

fn main() {}
