//! Kernels, and the driver's functions.

use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null_mut};

use super::read;
use crate::callback::may_call_cuda;
use crate::cudart::{cudaError_t, cudaGetDriverEntryPointFlags, v11_8, v12};
use crate::{Function, Result};

/// The attributes that a kernel has in every release.
///
/// # Safety
/// `kernel` must be a kernel that the runtime knows.
#[doc(alias = "cudaFuncGetAttributes")]
#[inline]
pub unsafe fn function_attributes(kernel: *const c_void) -> Result<v11_8::cudaFuncAttributes> {
    if v12::cudaFuncGetAttributes::is_available() {
        // SAFETY: the output is valid, and the caller vouches for the kernel.
        let new = read(|out| unsafe { v12::cudaFuncGetAttributes(out, kernel) })?;
        return Ok(convert!(new => v11_8::cudaFuncAttributes:
            sharedSizeBytes, constSizeBytes, localSizeBytes, maxThreadsPerBlock, numRegs, ptxVersion,
            binaryVersion, cacheModeCA, maxDynamicSharedSizeBytes, preferredShmemCarveout,
        ));
    }
    // SAFETY: as above.
    read(|out| unsafe { v11_8::cudaFuncGetAttributes(out, kernel) })
}

/// The address of the driver's function `name`, or `None` if the driver has none.
///
/// The installed runtime's version decides which ABI the function has.
#[doc(alias = "cudaGetDriverEntryPoint")]
#[inline]
pub fn driver_entry_point(
    name: &CStr,
    flags: cudaGetDriverEntryPointFlags,
) -> Result<Option<NonNull<c_void>>> {
    may_call_cuda()?;
    let (mut address, flags) = (null_mut(), flags.0.into());
    // SAFETY: the name is terminated, the output is valid, and the status is optional.
    let result = unsafe {
        if v12::cudaGetDriverEntryPoint::is_available() {
            v12::cudaGetDriverEntryPoint(name.as_ptr(), &mut address, flags, null_mut())
        } else {
            v11_8::cudaGetDriverEntryPoint(name.as_ptr(), &mut address, flags)
        }
    };
    match result {
        // CUDA 11.8 fails where later releases give a null pointer.
        Err(error) if error.status() == Some(cudaError_t::cudaErrorSymbolNotFound) => Ok(None),
        result => result.map(|()| NonNull::new(address)),
    }
}
