use cuda_api::nvml::Nvml;

fn misuse(nvml: Nvml) {
    let device = nvml.device(0).unwrap();
    drop(nvml);
    let _ = device.name();
}

fn main() {}
