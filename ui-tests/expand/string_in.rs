#[cuda_api(lib = "nvrtc", status = nvrtcResult)]
unsafe extern "C" {
    pub fn nvrtcCreateProgram(
        #[out] program: *mut nvrtcProgram,
        #[string] source: *const c_char,
        #[string(optional)] name: *const c_char,
        count: c_int,
        #[string(len = count)] headers: *const *const c_char,
        #[string(len = count)] names: *const *const c_char,
    ) -> nvrtcResult;

    pub fn nvrtcAddNameExpression(program: nvrtcProgram, #[c_string] name: *const c_char) -> nvrtcResult;
}
