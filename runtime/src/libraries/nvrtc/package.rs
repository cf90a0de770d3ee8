//! The packages that CUDA's headers come in.

use std::path::Path;

use crate::base::Version;

pub(super) const PACKAGES: [Package; 3] = [Package::RUNTIME, Package::CCCL, Package::CRT];

#[derive(Clone, Copy)]
pub(super) struct Package {
    /// A header that it has in every release.
    pub(super) marker: &'static str,
    /// How the names of its headers begin.
    prefixes: &'static [&'static str],
    /// Its wheel up to CUDA 12, less the suffix for the major.
    old_wheel: &'static str,
    wheel: &'static str,
    conda: &'static str,
}

impl Package {
    pub(super) const RUNTIME: Self = Self {
        marker: "cuda_runtime_api.h",
        prefixes: &[
            "builtin_types.h",
            "cooperative_groups",
            "cuComplex.h",
            "cuda.h",
            "cuda_awbarrier",
            "cuda_bf16",
            "cuda_fp",
            "cuda_pipeline",
            "cuda_runtime",
            "device_launch_parameters.h",
            "driver_types.h",
            "math_constants.h",
            "mma.h",
            "vector_functions.h",
            "vector_types.h",
        ],
        old_wheel: "nvidia-cuda-runtime",
        wheel: "nvidia-cuda-runtime",
        conda: "cuda-cudart-dev",
    };

    const CCCL: Self = Self {
        marker: "cuda/std/version",
        prefixes: &["cub/", "cuda/", "nv/", "thrust/"],
        old_wheel: "nvidia-cuda-cccl",
        wheel: "nvidia-cuda-cccl",
        conda: "cuda-cccl",
    };

    const CRT: Self = Self {
        marker: "crt/host_defines.h",
        prefixes: &["crt/"],
        old_wheel: "nvidia-cuda-nvcc",
        wheel: "nvidia-cuda-crt",
        conda: "cuda-nvcc",
    };

    /// The package that has the header of this name.
    #[inline]
    pub(super) fn of(header: &str) -> Option<Self> {
        PACKAGES.into_iter().find(|it| it.prefixes.iter().any(|prefix| header.starts_with(prefix)))
    }

    #[inline]
    pub(super) fn is_in(&self, directory: &Path) -> bool {
        directory.join(self.marker).is_file()
    }

    /// How to get `packages`.
    #[inline]
    pub(super) fn advice(packages: &[Self], release: Version) -> String {
        let (mut pip, mut conda) = (String::from("pip install"), String::from("conda install"));
        for package in packages {
            pip += &match release.major {
                major @ ..=12 => format!(" {}-cu{major}", package.old_wheel),
                _ => format!(" {}", package.wheel),
            };
            conda += &format!(" {}", package.conda);
        }
        format!(
            "run `{pip}` or `{conda}` in its environment, or install the whole CUDA {release} toolkit"
        )
    }
}
