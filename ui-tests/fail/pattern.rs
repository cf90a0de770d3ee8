use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f((a, b): (u32, u32)) -> CUresult;

fn main() {}
