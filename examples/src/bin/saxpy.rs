//! `y = a * x + y`, from source to a checked result.

use cuda_api::driver::{Context, Device, DeviceBuffer, LaunchConfig, Module, Stream};
use cuda_api::nvrtc::Program;

const SOURCE: &str = r#"
extern "C" __global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}"#;

fn main() -> cuda_api::Result<()> {
    let device = Device::get(0)?;
    let context = Context::primary(device)?;

    // Machine code, unlike PTX, also loads on a driver that is older than NVRTC.
    let capability = device.compute_capability()?;
    let mut program = Program::new(SOURCE, "saxpy.cu")?;
    program.compile(&[&format!("-arch=sm_{}{}", capability.major, capability.minor)])?;
    let kernel = Module::load(&context, &program.cubin()?)?.kernel("saxpy")?;

    let input: Vec<f32> = (0..100_000).map(|i| i as f32).collect();
    let x = DeviceBuffer::from_slice(&context, &input)?;
    let mut y = DeviceBuffer::from_slice(&context, &vec![1.0_f32; input.len()])?;
    let (stream, config) = (Stream::new(&context)?, LaunchConfig::for_elements(input.len()));
    // SAFETY: these are the kernel's parameters, and it stays within the first `n` elements.
    unsafe { stream.launch(&kernel, config, (2.0_f32, &x, &mut y, input.len())) }?;

    assert_eq!(y.to_vec()?, Vec::from_iter(input.iter().map(|x| 2.0 * x + 1.0)));
    println!("saxpy is right for {} elements on {}", input.len(), device.name()?);
    Ok(())
}
