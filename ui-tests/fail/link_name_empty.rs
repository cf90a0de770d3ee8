use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
#[link_name = ""]
unsafe extern "C" fn init(flags: u32) -> CUresult;

fn main() {}
