use cuda_api::{cuda_api, cufile::IoSize};

#[cuda_api(lib = "cufile", status = IoSize)]
unsafe extern "C" fn f(#[out] n: *mut u32) -> IoSize;

fn main() {}
