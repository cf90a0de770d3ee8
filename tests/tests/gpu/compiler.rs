use cuda_api::driver::{self, Context, DeviceBuffer, LaunchConfig, Module, Stream};
use cuda_api::nvrtc::{self, Compiler, FeatureSet};
use cuda_api::{CodeKind, DeviceCode, Version};

const ADD: &str = r#"extern "C" __global__ void run(double *x) { atomicAdd(x, 0.5); }"#;

scenarios!(
    machine_code_runs,
    forced_ptx_runs_or_says_why_not,
    specific_instructions_run,
    cudas_headers_are_found,
    a_template_runs_from_the_cache,
);

fn compiler() -> Compiler {
    Compiler::for_device(device()).without_cache()
}

fn device() -> driver::Device {
    driver::Device::get(0).unwrap()
}

/// What 32 threads of a kernel make of a number that starts at 1.
fn result_of(context: &Context, code: &DeviceCode, name: &str) -> f64 {
    let kernel = Module::load(context, code).unwrap().kernel(name).unwrap();
    let mut number = DeviceBuffer::from_slice(context, &[1.0_f64]).unwrap();
    let (stream, config) = (Stream::new(context).unwrap(), LaunchConfig::new([1; 3], [32, 1, 1]));
    // SAFETY: each kernel in this file takes one pointer, and uses one `double`.
    unsafe { stream.launch(&kernel, config, (&mut number,)) }.unwrap();
    stream.synchronize().unwrap();
    number.to_vec().unwrap()[0]
}

fn machine_code_runs(context: &Context) {
    let code = compiler().compile(ADD).unwrap();
    assert_eq!((code.kind(), result_of(context, &code, "run")), (CodeKind::Cubin, 17.0));
}

fn forced_ptx_runs_or_says_why_not(context: &Context) {
    match compiler().force_ptx().compile(ADD) {
        Ok(code) => {
            assert_eq!((code.kind(), result_of(context, &code, "run")), (CodeKind::Ptx, 17.0))
        }
        Err(error) => {
            assert!(nvrtc::version().unwrap() > driver::version().unwrap(), "{error}");
            assert!(error.to_string().contains("update the driver"), "{error}");
        }
    }
}

fn specific_instructions_run(context: &Context) {
    let code = compiler().feature_set(FeatureSet::Architecture).compile(ADD);
    if device().compute_capability().unwrap() >= Version::new(9, 0) {
        assert_eq!(result_of(context, &code.unwrap(), "run"), 17.0);
    } else {
        assert!(code.unwrap_err().to_string().starts_with("there is no sm_"));
    }
}

fn cudas_headers_are_found(context: &Context) {
    let source = r#"#include <cuda_fp16.h>
        #include <cuda/std/cstdint>
        extern "C" __global__ void run(double *x) {
            atomicAdd(x, __half2float(__int2half_rn(cuda::std::int32_t(2))));
        }"#;
    assert_eq!(result_of(context, &compiler().compile(source).unwrap(), "run"), 65.0);
}

fn a_template_runs_from_the_cache(context: &Context) {
    let directory = tempfile::tempdir().unwrap();
    let cache = directory.path().join("cache");
    let compiler = compiler().cache_directory(&cache);
    let source = "template <int N> __global__ void add(double *x) { atomicAdd(x, N); }";
    for _ in 0..2 {
        let (code, names) = compiler.compile_with_names(source, &["add<3>"]).unwrap();
        assert_eq!(result_of(context, &code, &names[0]), 97.0);
        assert_eq!(cache.read_dir().unwrap().count(), 1);
    }
}
