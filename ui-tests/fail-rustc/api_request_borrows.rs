use cuda_api::cufile::{Buffer, File, Request};

fn misuse(file: &File, borrowed: impl Buffer) {
    let _ = Request::write(file, borrowed, .., 0);
}

fn main() {}
