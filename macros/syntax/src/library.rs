//! The libraries that `lib = "..."` can name.

/// A library that the runtime describes.
#[derive(Debug)]
pub struct BuiltIn {
    /// The value of `lib`. In upper case, it is the static's name in `cuda_api::libraries`.
    pub name: &'static str,
    /// The name in prose.
    pub title: &'static str,
    /// What its version numbers count: CUDA releases, or its own.
    pub counts: &'static str,
}

const fn toolkit(name: &'static str, title: &'static str) -> BuiltIn {
    let counts = "CUDA";
    BuiltIn { name, title, counts }
}

const fn independent(name: &'static str, title: &'static str) -> BuiltIn {
    let counts = title;
    BuiltIn { name, title, counts }
}

/// Every built-in library.
pub static BUILT_IN: &[BuiltIn] = &[
    toolkit("driver", "the CUDA driver"),
    toolkit("cudart", "the CUDA runtime"),
    toolkit("nvrtc", "NVRTC"),
    toolkit("nvml", "NVML"),
    toolkit("cufile", "cuFile"),
    toolkit("nvjitlink", "nvJitLink"),
    toolkit("nvvm", "NVVM"),
    toolkit("nvfatbin", "nvFatbin"),
    toolkit("cublas", "cuBLAS"),
    toolkit("cublaslt", "cuBLASLt"),
    toolkit("curand", "cuRAND"),
    toolkit("cufft", "cuFFT"),
    toolkit("cusparse", "cuSPARSE"),
    toolkit("cusolver", "cuSOLVER"),
    toolkit("cusolvermg", "cuSOLVERMg"),
    independent("cudnn", "cuDNN"),
    independent("nccl", "NCCL"),
    toolkit("cupti", "CUPTI"),
    toolkit("nvtx", "NVTX"),
    independent("cutensor", "cuTENSOR"),
];
