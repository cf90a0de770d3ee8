use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
fn notify() -> Result<u32> {
    Ok(1)
}

fn main() {}
