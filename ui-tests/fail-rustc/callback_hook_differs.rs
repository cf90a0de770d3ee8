use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = |_: String| ())]
fn notify() -> Result<()> {
    Ok(())
}

fn main() {}
