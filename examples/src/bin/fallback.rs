//! Squares some numbers on the GPU if there is one, and otherwise on the CPU.

use cuda_api::driver::{Context, Device, DeviceBuffer, LaunchConfig, Module, Stream};
use cuda_api::{Result, nvrtc};

const SOURCE: &str = r#"extern "C" __global__ void square(unsigned *x, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) x[i] *= x[i];
}"#;

fn on_gpu(numbers: &[u32]) -> Result<Vec<u32>> {
    let context = Context::primary(Device::get(0)?)?;
    let kernel = Module::load(&context, &nvrtc::compile_ptx(SOURCE, &[])?)?.kernel("square")?;
    let mut buffer = DeviceBuffer::from_slice(&context, numbers)?;
    let config = LaunchConfig::for_elements(numbers.len());
    // SAFETY: these are the kernel's parameters, and it stays within the first `n` elements.
    unsafe { Stream::new(&context)?.launch(&kernel, config, (&mut buffer, numbers.len())) }?;
    buffer.to_vec()
}

fn main() -> Result<()> {
    let numbers = [1, 2, 3, 4];
    match on_gpu(&numbers) {
        Ok(squares) => println!("GPU: {squares:?}"),
        // Any other error is a fault, which falling back would hide.
        Err(error) if error.is_unavailable() => {
            println!("CPU: {:?}\nbecause {error}", numbers.map(|x| x * x))
        }
        Err(error) => return Err(error),
    }
    Ok(())
}
