use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
#[non_null]
unsafe extern "C" fn f(p: *mut u32) -> CUresult;

fn main() {}
