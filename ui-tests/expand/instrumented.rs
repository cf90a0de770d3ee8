#[cuda_api(lib = "driver", status = CUresult)]
pub unsafe extern "C" fn cuMemAlloc_v2(#[out] address: *mut CUdeviceptr, size: usize) -> CUresult;
