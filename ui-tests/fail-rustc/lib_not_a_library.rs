use cuda_api::{cuda_api, driver::CUresult};

static NAME: &str = "acme";

#[cuda_api(lib = NAME, status = CUresult)]
pub unsafe extern "C" fn cuInit(flags: u32) -> CUresult;

fn main() {}
