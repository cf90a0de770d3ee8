use cuda_api::driver::Stream;

fn run(stream: &Stream) -> cuda_api::Result<Vec<u8>> {
    let buffer = stream.alloc::<u8>(4)?;
    let view = buffer.slice(1..);
    drop(buffer);
    view.to_vec()
}

fn main() {
    let _ = run;
}
