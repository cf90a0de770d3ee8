use cuda_api::driver::{DeviceBuffer, PinnedBuffer, Stream};

fn misuse(stream: &Stream, device: &DeviceBuffer<u8>, host: PinnedBuffer<u8>) {
    std::mem::forget(stream.download(device, 0, host));
    let _ = host.len();
}

fn main() {}
