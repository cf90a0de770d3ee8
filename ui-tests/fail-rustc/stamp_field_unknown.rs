use cuda_api::{cuda_api, driver::CUresult};

#[repr(C)]
#[derive(Default)]
struct Info {
    version: u32,
}

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" fn f(#[out] #[stamp(verison = 2)] info: *mut Info) -> CUresult;

fn main() {}
