//! The driver's cache of compiled code, which NVRTC and nvJitLink use from 12.9 on.

use crate::callback::may_call_cuda;
use crate::libraries::DRIVER;
use crate::{Loaded, Version};

/// Whether `compiler` must be told not to use it, since it initialises CUDA to do so. That takes a fifth
/// of a second, leaves a later `fork` with a child that cannot use the GPU, and is forbidden in a callback.
#[inline]
pub(crate) fn must_be_avoided(compiler: &Loaded) -> bool {
    // SAFETY: it takes one `int *`, and fails unless CUDA is initialised.
    let count = |driver: &Loaded| unsafe { driver.exports().query("cuDeviceGetCount") };
    compiler.version().gated().first() >= Some(Version::new(12, 9))
        && (may_call_cuda().is_err() || DRIVER.loaded().and_then(count).is_none())
}
