//! Squares some numbers on the GPU if there is one, and otherwise on the CPU.

use cuda_api::driver::{Context, Device, LaunchConfig};
use cuda_api::{Result, cuda_api};

const SOURCE: &str = r#"extern "C" __global__ void square(unsigned *x, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) x[i] *= x[i];
}"#;

#[cuda_api(kernels = Ops, source = SOURCE)]
unsafe extern "C" {
    safe fn square(#[slice(len = n)] x: *mut u32, n: usize);
}

fn on_gpu(numbers: &[u32]) -> Result<Vec<u32>> {
    let context = Context::primary(Device::get(0)?)?;
    let (ops, stream) = (Ops::compile(&context)?, context.stream()?);
    let mut buffer = stream.alloc_from(numbers)?;
    ops.square(&stream, LaunchConfig::for_elements(numbers.len()), &mut buffer)?;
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
