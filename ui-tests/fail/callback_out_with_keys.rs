use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
unsafe fn notify(#[out(string)] text: *mut u8) -> Result<()> {
    Ok(())
}

fn main() {}
