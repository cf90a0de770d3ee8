use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    safe fn fill(#[slice(len = 1 << bits)] values: *mut f32, bits: u32);
}

fn main() {}
