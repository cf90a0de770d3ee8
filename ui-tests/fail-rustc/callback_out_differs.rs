use cuda_api::{Result, cuda_callback};

#[cuda_callback(on_error = drop)]
unsafe fn notify(#[out] count: *mut u32) -> Result<f32> {
    Ok(1.0)
}

fn main() {}
