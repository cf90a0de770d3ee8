//! Where each kind of installation keeps its headers, seen from NVRTC's file.

use std::path::{Path, PathBuf};

/// The wheels of CUDA 11 and 12 each have a directory of their own.
const WHEELS: [&str; 3] = ["cuda_runtime", "cuda_cccl", "cuda_nvcc"];

const TARGETS: &[&str] = if cfg!(target_arch = "aarch64") {
    &["sbsa-linux", "aarch64-linux"]
} else {
    &["x86_64-linux"]
};

/// The sets of directories that may hold the headers, the likeliest first. None need exist.
#[inline]
pub(super) fn candidates(nvrtc: &Path) -> Vec<Vec<PathBuf>> {
    // Windows has `bin/x64` and `bin/x86_64`, and Debian has `lib/x86_64-linux-gnu`.
    let is_for_libraries =
        |path: &&Path| ["lib", "lib64", "bin"].iter().any(|it| path.ends_with(it));
    let Some(root) =
        nvrtc.ancestors().skip(1).take(2).find(is_for_libraries).and_then(Path::parent)
    else {
        return Vec::new();
    };
    if root.ends_with("nvidia/cuda_nvrtc") {
        return vec![WHEELS.map(|wheel| root.with_file_name(wheel).join("include")).into()];
    }
    // In conda's prefix, `include` itself is for other packages.
    let targets = TARGETS.iter().map(|target| root.join("targets").join(target));
    targets.chain([root.to_owned()]).map(|root| below(root.join("include"))).collect()
}

/// CUDA 13 keeps libcu++, CUB and Thrust in `cccl`, and conda on Windows in `targets/x64`.
#[inline]
fn below(include: PathBuf) -> Vec<PathBuf> {
    let (cccl, conda) = (include.join("cccl"), include.join("targets").join("x64"));
    let conda_cccl = conda.join("cccl");
    vec![include, cccl, conda, conda_cccl]
}
