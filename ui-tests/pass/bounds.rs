use cuda_api::driver::*;
use cuda_api::{DeviceCode, cufile, nvml, nvrtc};

fn shared<T: Send + Sync + std::fmt::Debug>() {}
fn moved<T: Send + std::fmt::Debug>() {}

fn main() {
    shared::<(Device, Context, Stream, Event, Module, Kernel, Graph, Linker, DeviceCode)>();
    shared::<(DeviceBuffer<f32>, PinnedBuffer<f32>, Pending<PinnedBuffer<f32>>)>();
    shared::<(nvml::Nvml, nvml::Device<'static>)>();
    shared::<(cufile::Driver, cufile::File, cufile::Registered<DeviceBuffer<u8>>)>();
    moved::<(nvrtc::Program, cufile::Transfer<Vec<u8>>, cufile::Batch<Vec<u8>>)>();
}
