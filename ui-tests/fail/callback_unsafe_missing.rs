use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
fn notify(#[user_data] _state: &u32) -> Result<()> {
    Ok(())
}

fn main() {}
