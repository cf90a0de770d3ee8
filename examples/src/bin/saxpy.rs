//! `y = a * x + y`, from source to a checked result.

use cuda_api::cuda_api;
use cuda_api::driver::{Context, Device, LaunchConfig};

const SOURCE: &str = r#"
__global__ void saxpy(float a, const float *x, float *y, size_t n) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}"#;

#[cuda_api(kernels = Ops, source = SOURCE)]
unsafe extern "C" {
    safe fn saxpy(a: f32, #[slice(len = n)] x: *const f32, #[slice(len = n)] y: *mut f32, n: usize);
}

fn main() -> cuda_api::Result<()> {
    let device = Device::get(0)?;
    let context = Context::primary(device)?;
    let (ops, stream) = (Ops::compile(&context)?, context.stream()?);

    let input: Vec<f32> = (0..100_000).map(|i| i as f32).collect();
    let x = stream.alloc_from(&input)?;
    let mut y = stream.alloc_from(&vec![1.0; input.len()])?;
    ops.saxpy(&stream, LaunchConfig::for_elements(input.len()), 2.0, &x, &mut y)?;

    assert_eq!(y.to_vec()?, Vec::from_iter(input.iter().map(|x| 2.0 * x + 1.0)));
    println!("saxpy is right for {} elements on {}", input.len(), device.name()?);
    Ok(())
}
