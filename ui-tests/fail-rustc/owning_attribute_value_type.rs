use cuda_api::driver::*;
use cuda_api::{Attribute, cuda_api};

#[cuda_api(handle = CUmemoryPool, unsafe(destroy = cuMemPoolDestroy))]
pub struct Pool;

#[cuda_api]
impl Pool {
    #[unsafe(attribute(get = cuDeviceGetAttribute(value, key, 0)))]
    pub const WARP_SIZE: Attribute<Self, f32> = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE;
}

fn main() {}
