use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
async fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
