#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    pub fn cuMemcpyDtoH_v2(#[slice(len = size)] to: *mut c_void, from: CUdeviceptr, size: usize) -> CUresult;
}
