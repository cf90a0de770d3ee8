#[cuda_api(lib = "cufile", status = CUfileError)]
unsafe extern "C" {
    /// Opens the driver.
    pub safe fn cuFileDriverOpen() -> CUfileError_t;

    #[cuda_api(status = IoSize)]
    #[cfg(target_os = "linux")]
    pub fn cuFileRead(#[non_null] fh: CUfileHandle_t, _: *mut c_void, r#type: usize) -> IoSize;

    #[cuda_api(status = none)]
    #[deprecated = "count them yourself"]
    pub(crate) fn cuFileUseCount() -> c_long;

    #[cuda_api(status = none)]
    fn cuFileHandleDeregister(fh: CUfileHandle_t);
}
