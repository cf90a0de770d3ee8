use cuda_api::{Result, cuda_callback};

pub struct Sink;

impl Sink {
    #[cuda_callback(on_error = drop)]
    pub fn notify(&self) -> Result<()> {
        Ok(())
    }
}

fn main() {}
