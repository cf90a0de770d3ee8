use cuda_api::cuda_api;

#[cuda_api(kernels = Ops, lib = "driver")]
unsafe extern "C" {
    fn fill(value: f32);
}

fn main() {}
