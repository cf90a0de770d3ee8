use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    safe fn fill(values: *mut f32);
}

fn main() {}
