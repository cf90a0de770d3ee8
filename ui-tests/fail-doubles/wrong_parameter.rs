use cuda_api::driver::{CUresult, cuInit};

fn main() {
    let _double = unsafe { cuInit::replace(|_: u64| CUresult::CUDA_SUCCESS) };
}
