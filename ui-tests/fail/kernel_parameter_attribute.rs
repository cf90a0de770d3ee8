use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    fn fill(#[out] values: *mut f32);
}

fn main() {}
