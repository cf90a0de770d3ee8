#[cuda_api(lib = "driver", status = CUresult, accept(CUDA_ERROR_NOT_READY))]
unsafe extern "C" {
    pub fn cuEventQuery(event: CUevent) -> CUresult;
    pub fn cuEventElapsedTime(#[out] ms: *mut f32, start: CUevent, end: CUevent) -> CUresult;
}
