use cuda_api::{cuda_api, driver::CUresult};

#[cuda_api(lib = "driver", status = CUresult)]
pub unsafe extern "C" fn cuMemFree<T>(pointer: *mut T) -> CUresult;

fn main() {}
