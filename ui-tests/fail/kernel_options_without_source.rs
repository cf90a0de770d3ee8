use cuda_api::cuda_api;

#[cuda_api(kernels = Ops, options("--use_fast_math"))]
unsafe extern "C" {
    fn fill(value: f32);
}

fn main() {}
