use std::ffi::CStr;

use cuda_api::driver::{CUdevice_attribute, Device};
use cuda_api::{Function, cudart, cufile, driver, nvfatbin, nvjitlink, nvml, nvrtc, nvvm};

#[test]
#[ignore = "needs a GPU"]
fn no_exported_function_is_refused() {
    let modules = [
        driver::FUNCTIONS,
        cudart::FUNCTIONS,
        nvrtc::FUNCTIONS,
        nvml::FUNCTIONS,
        cufile::FUNCTIONS,
        nvjitlink::FUNCTIONS,
        nvvm::FUNCTIONS,
        nvfatbin::FUNCTIONS,
    ];
    for functions in modules {
        let (served, refused): (Vec<_>, Vec<_>) =
            functions.iter().map(|symbol| symbol()).partition(|symbol| symbol.address().is_ok());
        let library = functions[0]().library();
        let loaded = library.load().unwrap();
        println!(
            "{}: CUDA {}, serves {} of {}",
            library.name(),
            loaded.version().cuda_release(),
            served.len(),
            functions.len()
        );
        // A symbol with two ABIs is rightly refused in the form that it does not have here.
        let is_wrong = |name: &&str| {
            loaded.exports().has(name) && served.iter().all(|symbol| symbol.name() != *name)
        };
        assert_eq!(
            Vec::from_iter(refused.iter().map(|symbol| symbol.name()).filter(is_wrong)),
            [""; 0]
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn device_properties_have_the_layout_of_the_loaded_runtime() {
    macro_rules! query {
        ($module:ident, $($function:ident)::+) => {
            cudart::$($function)::+::is_available().then(|| {
                let mut properties = cudart::$module::cudaDeviceProp::default();
                // SAFETY: the output is valid, and on success holds a terminated name.
                let name = unsafe {
                    cudart::$($function)::+(&mut properties, 0).unwrap();
                    CStr::from_ptr(properties.name.as_ptr())
                };
                println!("{} serves", stringify!($($function)::+));
                (
                    name.to_str().unwrap().to_owned(),
                    properties.multiProcessorCount,
                    properties.totalGlobalMem,
                )
            })
        };
    }
    let answers = [
        query!(v11_8, v11_8::cudaGetDeviceProperties),
        query!(v12, cudaGetDeviceProperties_v2),
        query!(v13, v13::cudaGetDeviceProperties),
    ];
    let device = Device::get(0).unwrap();
    let processors =
        device.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT).unwrap();
    assert_eq!(
        Vec::from_iter(answers.into_iter().flatten()),
        [(device.name().unwrap(), processors, device.total_memory().unwrap())]
    );
}
