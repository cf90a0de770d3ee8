use cuda_api::cuda_callback;

#[cuda_callback(on_error = drop)]
fn notify() -> u32 {
    1
}

fn main() {}
