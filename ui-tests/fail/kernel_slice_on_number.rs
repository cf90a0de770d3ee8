use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    fn fill(#[slice(len = 4)] value: f32);
}

fn main() {}
