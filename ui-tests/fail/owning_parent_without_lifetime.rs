use cuda_api::driver::*;
use cuda_api::cuda_api;

#[cuda_api(handle = CUmemoryPool, parent = &Stream)]
pub struct Pool<'a>;

fn main() {}
