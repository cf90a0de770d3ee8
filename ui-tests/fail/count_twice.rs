use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(n: *mut u32, #[out(count = n)] p: *mut u32, #[out(count = n)] q: *mut u32) -> CUresult;

fn main() {}
