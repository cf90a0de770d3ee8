use cuda_api::driver::{Context, DeviceBuffer};

struct Name(String);

fn misuse(context: &Context) {
    let _ = DeviceBuffer::<Name>::zeroed(context, 1);
}

fn main() {}
