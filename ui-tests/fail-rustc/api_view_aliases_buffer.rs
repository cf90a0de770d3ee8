use cuda_api::driver::{DeviceBuffer, Stream};

fn run(stream: &Stream, buffer: &mut DeviceBuffer<u8>) -> cuda_api::Result<()> {
    stream.copy_into(buffer.slice(..2), buffer.slice_mut(1..3))
}

fn main() {
    let _ = run;
}
