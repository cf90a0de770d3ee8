#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    pub safe fn cuMemGetInfo_v2(#[out] free: *mut usize, #[out] total: *mut usize) -> CUresult;
    pub fn create(#[in_out] handle: *mut Handle, flags: c_uint) -> CUresult;
}
