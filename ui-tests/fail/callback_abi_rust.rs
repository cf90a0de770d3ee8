use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
extern "Rust" fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
