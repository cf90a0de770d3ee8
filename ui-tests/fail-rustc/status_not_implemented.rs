use cuda_api::cuda_api;

#[cuda_api(lib = "driver", status = i32)]
pub unsafe extern "C" fn cuInit(flags: u32) -> i32;

fn main() {}
