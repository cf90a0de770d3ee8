use cuda_api::cuda_api;

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    static cuVersion: u32;
}

fn main() {}
