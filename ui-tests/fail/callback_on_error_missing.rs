use cuda_api::{Result, cuda_callback};

#[cuda_callback]
fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
