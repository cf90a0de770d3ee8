use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[slice(len = size)] p: *const u32, n: usize) -> CUresult;

fn main() {}
