use cuda_api::driver::*;
use cuda_api::{Result, cuda_api};

pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(call(cuCtxSynchronize()))]
    pub fn wait(&self) -> Result<()>;
}

fn main() {}
