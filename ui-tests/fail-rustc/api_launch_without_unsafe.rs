use cuda_api::driver::{Kernel, LaunchConfig, Stream};

fn misuse(stream: &Stream, kernel: &Kernel) {
    let _ = stream.launch(kernel, LaunchConfig::for_elements(1), ());
}

fn main() {}
