//! `cargo demo`: a real compile, a version gate and a library's error, with or without a GPU.

use std::error::Error;

use cuda_api::driver::{self, Context, Device, DeviceBuffer, LaunchConfig, Module, Stream};
use cuda_api::libraries::NVRTC;
use cuda_api::nvrtc::{self, Program, nvrtcProgram, nvrtcResult};
use cuda_api::{DeviceCode, ErrorKind, Version, cuda_api};

// No NVRTC has both of these.
#[cuda_api(lib = "nvrtc", status = nvrtcResult)]
unsafe extern "C" {
    #[cuda_api(max_version = "12")]
    fn nvrtcGetNVVMSize(program: nvrtcProgram, #[out] size: *mut usize) -> nvrtcResult;
    #[cuda_api(min_version = "13.2")]
    fn nvrtcGetTileIRSize(program: nvrtcProgram, #[out] size: *mut usize) -> nvrtcResult;
}

const SOURCE: &str = r#"extern "C" __global__ void squares(unsigned *x) { x[threadIdx.x] = threadIdx.x * threadIdx.x; }"#;

fn main() -> Result<(), Box<dyn Error>> {
    find_or_fetch_nvrtc()?;
    let gpu = Device::get(0);
    let capability = gpu.clone().and_then(Device::compute_capability).unwrap_or(Version::new(8, 0));

    println!("\n== A kernel");
    let mut program = Program::new(SOURCE, "squares.cu")?;
    let architecture = format!("sm_{}{}", capability.major, capability.minor);
    program.compile(&[&format!("-arch={architecture}")])?;
    let cubin = program.cubin()?;
    println!("compiled to {} bytes of machine code for {architecture}", cubin.as_bytes().len());

    println!("\n== A version gate");
    for function in [nvrtcGetNVVMSize, nvrtcGetTileIRSize] {
        // SAFETY: the program is live.
        if let Err(error) = unsafe { function(program.as_raw()) } {
            println!("{:?}: {error:#}", error.kind());
        }
    }

    println!("\n== A library's error");
    let error = nvrtc::compile_ptx("__global__ void broken() { oops(); }", &[])
        .err()
        .ok_or("a broken kernel compiled")?;
    println!("{:?}: {error}", error.kind());

    println!("\n== The GPU");
    match gpu {
        Ok(device) => run(device, &cubin),
        Err(error) if error.is_unavailable() => {
            println!("none, so the kernel is not run\n{:?}: {error}", error.kind());
            Ok(())
        }
        Err(error) => Err(error.into()),
    }
}

fn find_or_fetch_nvrtc() -> Result<(), Box<dyn Error>> {
    println!("== NVRTC");
    if let Err(error) = NVRTC.load() {
        if error.kind() != ErrorKind::LibraryNotFound {
            return Err(error.into());
        }
        println!("{error}\nso the demo uses NVIDIA's wheel, which pip fetches once");
        let release = match driver::version().map(|version| version.major) {
            Ok(..=11) => "11.8",
            Ok(12) => "12.9",
            Ok(_) => "13.0",
            Err(_) => "12.0",
        };
        // SAFETY: the file is NVRTC, and its hash has been checked.
        unsafe { NVRTC.set_file(cuda_api_pins::library("nvrtc", release)?) }?;
    }
    println!("version {} from {}", nvrtc::version()?, NVRTC.load()?.path().display());
    Ok(())
}

fn run(device: Device, cubin: &DeviceCode) -> Result<(), Box<dyn Error>> {
    let context = Context::primary(device)?;
    let kernel = Module::load(&context, cubin)?.kernel("squares")?;
    let mut squares = DeviceBuffer::<u32>::zeroed(&context, 6)?;
    // SAFETY: the kernel takes one pointer, and each of the six threads writes one element.
    unsafe {
        Stream::new(&context)?.launch(
            &kernel,
            LaunchConfig::new([1; 3], [6, 1, 1]),
            (&mut squares,),
        )
    }?;
    let squares = squares.to_vec()?;
    assert_eq!(squares, [0, 1, 4, 9, 16, 25]);
    println!("{} computed {squares:?}, which is right", device.name()?);
    Ok(())
}
