use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    #[launch(block = [1, 2, 3, 4])]
    fn fill(value: f32);
}

fn main() {}
