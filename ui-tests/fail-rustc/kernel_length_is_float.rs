use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    fn fill(#[slice(len = 2 * by)] values: *mut f32, by: f32);
}

fn main() {}
