use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
extern "C" {
    fn fill(value: f32);
}

fn main() {}
