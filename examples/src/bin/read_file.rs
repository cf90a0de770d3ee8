//! Reads a file straight into device memory, and compares it with an ordinary read.

#[cfg(unix)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs};

    use cuda_api::cufile::{Driver, File};
    use cuda_api::driver::{Context, Device, DeviceBuffer};

    let path = env::args_os().nth(1).ok_or("usage: read_file PATH")?;
    let context = Context::primary(Device::get(0)?)?;
    let file = File::register(&Driver::open()?, fs::File::open(&path)?)?;

    let size = file.as_std().metadata()?.len().try_into()?;
    let mut buffer = DeviceBuffer::<u8>::zeroed(&context, size)?;
    let count = file.read_at(&mut buffer, .., 0)?;

    assert!(buffer.to_vec()? == fs::read(&path)?, "the bytes differ");
    println!("{count} bytes went into device memory, and they are the file's");
    Ok(())
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("cuFile exists only on Linux")
}
