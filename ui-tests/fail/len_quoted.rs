use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[slice(len = "n")] p: *const u8, n: usize) -> CUresult;

fn main() {}
