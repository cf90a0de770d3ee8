use cuda_api::cuda_api;

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    fn fill(#[slice(len = counts)] values: *mut f32, counts: *const u32);
}

fn main() {}
