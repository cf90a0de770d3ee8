use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
fn notify() -> Result<(), std::fmt::Error> {
    Ok(())
}

fn main() {}
