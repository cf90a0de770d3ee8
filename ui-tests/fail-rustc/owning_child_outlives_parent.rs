use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

#[cuda_api(handle = CUmemoryPool, parent = Stream, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool<'a>;

#[cuda_api]
impl<'a> Pool<'a> {
    #[unsafe(call(cuDeviceGetMemPool(out, 0)))]
    pub fn new(#[parent] stream: &'a Stream) -> Result<Self>;
}

pub fn orphan(stream: Stream) {
    let _pool = Pool::new(&stream);
    drop(stream);
}

fn main() {}
