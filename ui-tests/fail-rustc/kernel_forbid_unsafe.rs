#![forbid(unsafe_code)]

use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    safe fn fill(value: f32);
}

fn main() {}
