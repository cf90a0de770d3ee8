use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(n: u32, #[out(count = n)] p: *mut u32) -> CUresult;

fn main() {}
