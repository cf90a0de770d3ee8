use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult, min_version)]
unsafe extern "C" fn f() -> CUresult;

fn main() {}
