use cuda_api::driver::*;
use cuda_api::{DeviceCode, cufile, nvml, nvrtc};

fn shared<T: Send + Sync + std::fmt::Debug>() {}
fn moved<T: Send + std::fmt::Debug>() {}

/// cuFile's traits do not hide the methods of the slice behind a buffer.
fn _elements(pinned: &mut PinnedBuffer<f32>) -> (*const f32, *mut f32) {
    #[allow(unused_imports)]
    use cufile::{Buffer, BufferMut};
    (pinned.as_ptr(), pinned.as_mut_ptr())
}

fn main() {
    shared::<(Device, Context, Stream, Event, Module, Kernel, Graph, Linker, DeviceCode)>();
    shared::<(DeviceBuffer<f32>, PinnedBuffer<f32>, Pending<PinnedBuffer<f32>>)>();
    shared::<(nvml::Nvml, nvml::Device<'static>)>();
    shared::<(cufile::Driver, cufile::File, cufile::Registered<DeviceBuffer<u8>>)>();
    moved::<(nvrtc::Program, cufile::Transfer<Vec<u8>>, cufile::Batch<Vec<u8>>)>();
}
