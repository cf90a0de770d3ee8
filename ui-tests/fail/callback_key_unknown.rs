use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_eror = drop)]
fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
