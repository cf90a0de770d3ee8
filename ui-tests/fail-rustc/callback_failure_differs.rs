use cuda_api::{Result, cuda_callback};

#[cuda_callback(returns = i32, success = 0, failure = false, on_error = drop)]
fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
