use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    fn scale<const N: usize>(by: f32);
}

fn main() {}
