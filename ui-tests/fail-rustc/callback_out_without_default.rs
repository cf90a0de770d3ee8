use cuda_api::{Result, cuda_callback};

#[repr(C)]
struct Count(u32);

#[cuda_callback(on_error = drop)]
unsafe fn notify(#[out] count: *mut Count) -> Result<Count> {
    Ok(Count(1))
}

fn main() {}
