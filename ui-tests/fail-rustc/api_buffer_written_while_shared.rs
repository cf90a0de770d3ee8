use cuda_api::driver::DeviceBuffer;

fn misuse(buffer: &DeviceBuffer<u8>) {
    let _ = buffer.write(0, &[1]);
}

fn main() {}
