use cuda_api::{CodeKind, DeviceCode};

fn misuse(bytes: &[u8]) {
    DeviceCode::from_bytes(CodeKind::Cubin, bytes);
}

fn main() {}
