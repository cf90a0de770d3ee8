use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
unsafe fn notify(#[user_data] state: &mut u32) -> Result<()> {
    Ok(())
}

fn main() {}
