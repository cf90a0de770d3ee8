#[cuda_api(lib = "nvml", status = nvmlReturn_t)]
pub unsafe extern "C" fn nvmlDeviceGetSupportedMemoryClocks(
    device: nvmlDevice_t,
    count: *mut c_uint,
    #[out(count = count, retry = NVML_ERROR_INSUFFICIENT_SIZE)] clocks: *mut c_uint,
) -> nvmlReturn_t;
