#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    #[cfg_attr(windows, link_name = "cuInit_win")]
    pub fn cuInit(flags: c_uint) -> CUresult;
}
