use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    #[launch(blocks = 256)]
    fn fill(value: f32);
}

fn main() {}
