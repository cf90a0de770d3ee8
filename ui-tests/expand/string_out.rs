#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    pub safe fn cuDeviceGetName(
        #[out(string, capacity = 256, len = len)] name: *mut c_char,
        len: c_int,
        device: CUdevice,
    ) -> CUresult;

    pub safe fn cuGetErrorName(error: CUresult, #[out(string)] name: *mut *const c_char) -> CUresult;

    #[cuda_api(lib = "nvrtc", status = none, returns = string)]
    pub safe fn nvrtcGetErrorString(result: nvrtcResult) -> *const c_char;

    #[cuda_api(lib = "nvrtc", status = nvrtcResult)]
    pub fn nvrtcGetCUBIN(
        program: nvrtcProgram,
        #[out(capacity = cubin_size(program)?)] cubin: *mut c_char,
    ) -> nvrtcResult;
}
