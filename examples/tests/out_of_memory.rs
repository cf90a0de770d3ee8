//! Tests the handling of a full GPU, on a machine that may have no CUDA at all.

use cuda_api::Result;
use cuda_api::driver::{CUdeviceptr, CUresult, cuMemAlloc_v2};

/// The code under test: it takes as much of `wanted` as it can get, halving on each refusal.
fn allocate_up_to(mut wanted: usize) -> Result<(CUdeviceptr, usize)> {
    let mut address = 0;
    loop {
        // SAFETY: the output is valid.
        match unsafe { cuMemAlloc_v2(&mut address, wanted) } {
            Err(error)
                if error.status() == Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY) && wanted > 1 =>
            {
                wanted /= 2
            }
            result => return result.map(|()| (address, wanted)),
        }
    }
}

#[test]
fn it_settles_for_what_fits() {
    // SAFETY: nothing here follows the made-up address.
    let gpu = unsafe {
        cuMemAlloc_v2::replace(|address, size| {
            if size > 300 {
                return CUresult::CUDA_ERROR_OUT_OF_MEMORY;
            }
            *address = 0x1000;
            CUresult::CUDA_SUCCESS
        })
    };
    assert_eq!(allocate_up_to(1024).unwrap(), (0x1000, 256));
    assert_eq!(gpu.calls(), 3);
}

#[test]
fn it_gives_up_on_any_other_error() {
    // SAFETY: failures have no outputs.
    let _full = unsafe { cuMemAlloc_v2::replace(|_, _| CUresult::CUDA_ERROR_OUT_OF_MEMORY) };
    // SAFETY: as above.
    let _fault = unsafe { cuMemAlloc_v2::fail_nth(2, CUresult::CUDA_ERROR_ILLEGAL_ADDRESS) };
    assert!(allocate_up_to(1024).unwrap_err().is_sticky());
}
