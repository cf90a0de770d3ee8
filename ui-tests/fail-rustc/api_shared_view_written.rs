use cuda_api::driver::{SharedView, Stream};

fn run(stream: &Stream, weights: &mut SharedView<u8>) -> cuda_api::Result<()> {
    stream.copy_into(&[1_u8], weights)
}

fn main() {
    let _ = run;
}
