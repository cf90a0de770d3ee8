use cuda_api::cuda_api;

#[derive(Clone, Copy)]
struct Pair {
    _a: u8,
    _b: f32,
}

#[cuda_api(kernels = Ops)]
unsafe extern "C" {
    fn fill(pair: Pair);
}

fn main() {}
