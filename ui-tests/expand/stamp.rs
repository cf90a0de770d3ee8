#[cuda_api(lib = "nvml", status = nvmlReturn_t)]
pub unsafe extern "C" fn nvmlDeviceGetMemoryInfo_v2(
    device: nvmlDevice_t,
    #[out] #[stamp(version = nvmlMemory_v2)] memory: *mut nvmlMemory_v2_t,
) -> nvmlReturn_t;
