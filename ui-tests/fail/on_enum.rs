use cuda_api::cuda_api;

#[cuda_api(lib = "driver", status = CUresult)]
enum Context {}

fn main() {}
