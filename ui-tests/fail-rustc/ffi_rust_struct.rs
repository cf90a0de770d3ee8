use cuda_api::{cuda_api, driver::CUresult};

struct Point(u8, u32);

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(point: Point) -> CUresult;

fn main() {}
