use cuda_api::cuda_api;

#[cuda_api(lib = "driver", status = CUresult)]
struct Context(u32);

fn main() {}
