use cuda_api::cuda_api;

#[cuda_api(lib = "driver", status = none)]
unsafe extern "C" fn f(n: *mut u32, #[out(count = n)] p: *mut u32);

fn main() {}
