use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
pub fn notify(_text: String) -> Result<()> {
    Ok(())
}

fn main() {}
