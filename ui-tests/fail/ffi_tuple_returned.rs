use cuda_api::cuda_api;

#[cuda_api(lib = "driver", status = none)]
unsafe extern "C" fn f() -> (u32, u32);

fn main() {}
