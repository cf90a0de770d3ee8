use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(uuid: [u8; 16]) -> CUresult;

fn main() {}
