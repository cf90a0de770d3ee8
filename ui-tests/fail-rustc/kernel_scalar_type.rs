use cuda_api::cuda_api;
use cuda_api::driver::{DeviceBuffer, LaunchConfig, Stream};

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    safe fn scale(#[slice(len = n)] values: *mut f32, by: f32, n: usize);
}

fn run(ops: &Ops, stream: &Stream, values: &mut DeviceBuffer<f32>) -> cuda_api::Result<()> {
    ops.scale(stream, LaunchConfig::for_elements(1), values, 0.5_f64)
}

fn main() {
    let _ = run;
}
