use cuda_api::cuda_callback;

#[cuda_callback(on_error = drop)]
struct Notify;

fn main() {}
