use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[out(capacty = 8)] p: *mut u32) -> CUresult;

fn main() {}
