use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
unsafe fn notify(#[out] count: *const u32) -> Result<()> {
    Ok(())
}

fn main() {}
