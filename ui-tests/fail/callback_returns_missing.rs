use cuda_api::{Result, cuda_callback};

#[cuda_callback(success = 0, failure = -1, on_error = drop)]
fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
