use cuda_api::driver::{CUresult, cuInit};

fn main() {
    let _double = cuInit::replace(|_| CUresult::CUDA_SUCCESS);
}
