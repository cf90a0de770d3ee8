//! The functions behind [`Nvml`](super::Nvml) and [`Device`](super::Device), with their
//! parameters' roles.

use std::ffi::{c_char, c_int, c_uint, c_ulonglong};

use super::{
    NVML_DEVICE_NAME_V2_BUFFER_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE,
    NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE, nvmlClockType_t, nvmlDevice_t as Handle,
    nvmlEccCounterType_t, nvmlEnableState_t, nvmlGpuFabricInfo_t, nvmlMemory_t, nvmlMemory_v2,
    nvmlMemory_v2_t, nvmlMemoryErrorType_t, nvmlPciInfo_t, nvmlProcessInfo_t, nvmlReturn_t,
    nvmlTemperatureSensors_t, nvmlUtilization_t,
};
use crate::cuda_api;

#[cuda_api(lib = "nvml", status = nvmlReturn_t, gate = advisory)]
unsafe extern "C" {
    pub(super) safe fn nvmlInit_v2() -> nvmlReturn_t;
    pub(super) safe fn nvmlSystemGetCudaDriverVersion_v2(
        #[out] version: *mut c_int,
    ) -> nvmlReturn_t;
    pub(super) safe fn nvmlSystemGetDriverVersion(
        #[out(string, capacity = NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE, len = len)]
        version: *mut c_char,
        len: c_uint,
    ) -> nvmlReturn_t;
    pub(super) safe fn nvmlDeviceGetCount_v2(#[out] count: *mut c_uint) -> nvmlReturn_t;
    pub(super) safe fn nvmlDeviceGetHandleByIndex_v2(
        index: c_uint,
        #[out] device: *mut Handle,
    ) -> nvmlReturn_t;
    pub(super) safe fn nvmlDeviceGetHandleByUUID(
        #[string] uuid: *const c_char,
        #[out] device: *mut Handle,
    ) -> nvmlReturn_t;

    pub(super) fn nvmlDeviceGetIndex(device: Handle, #[out] index: *mut c_uint) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetName(
        device: Handle,
        #[out(string, capacity = NVML_DEVICE_NAME_V2_BUFFER_SIZE, len = len)] name: *mut c_char,
        len: c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetUUID(
        device: Handle,
        #[out(string, capacity = NVML_DEVICE_UUID_V2_BUFFER_SIZE, len = len)] uuid: *mut c_char,
        len: c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetPciInfo_v3(
        device: Handle,
        #[out] pci: *mut nvmlPciInfo_t,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetMemoryInfo(
        device: Handle,
        #[out] memory: *mut nvmlMemory_t,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetMemoryInfo_v2(
        device: Handle,
        #[out]
        #[stamp(version = nvmlMemory_v2)]
        memory: *mut nvmlMemory_v2_t,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetUtilizationRates(
        device: Handle,
        #[out] rates: *mut nvmlUtilization_t,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetTemperature(
        device: Handle,
        sensor: nvmlTemperatureSensors_t,
        #[out] celsius: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetFanSpeed(
        device: Handle,
        #[out] percent: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetPowerUsage(
        device: Handle,
        #[out] milliwatts: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetEnforcedPowerLimit(
        device: Handle,
        #[out] milliwatts: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetClockInfo(
        device: Handle,
        clock: nvmlClockType_t,
        #[out] megahertz: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetMaxClockInfo(
        device: Handle,
        clock: nvmlClockType_t,
        #[out] megahertz: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetSupportedMemoryClocks(
        device: Handle,
        count: *mut c_uint,
        #[out(count = count, retry = NVML_ERROR_INSUFFICIENT_SIZE)] megahertz: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetEccMode(
        device: Handle,
        #[out] current: *mut nvmlEnableState_t,
        #[out] pending: *mut nvmlEnableState_t,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetTotalEccErrors(
        device: Handle,
        kind: nvmlMemoryErrorType_t,
        counter: nvmlEccCounterType_t,
        #[out] count: *mut c_ulonglong,
    ) -> nvmlReturn_t;

    #[cuda_api(status = none)]
    pub(super) fn nvmlDeviceGetComputeRunningProcesses_v3(
        device: Handle,
        count: *mut c_uint,
        records: *mut nvmlProcessInfo_t,
    ) -> nvmlReturn_t;
    #[cuda_api(status = none)]
    pub(super) fn nvmlDeviceGetGraphicsRunningProcesses_v3(
        device: Handle,
        count: *mut c_uint,
        records: *mut nvmlProcessInfo_t,
    ) -> nvmlReturn_t;

    pub(super) fn nvmlDeviceGetMigMode(
        device: Handle,
        #[out] current: *mut c_uint,
        #[out] pending: *mut c_uint,
    ) -> nvmlReturn_t;
    pub(super) fn nvmlDeviceGetMaxMigDeviceCount(
        device: Handle,
        #[out] count: *mut c_uint,
    ) -> nvmlReturn_t;
    #[cuda_api(accept(NVML_ERROR_NOT_FOUND))]
    pub(super) fn nvmlDeviceGetMigDeviceHandleByIndex(
        device: Handle,
        index: c_uint,
        #[out] instance: *mut Handle,
    ) -> nvmlReturn_t;

    #[cuda_api(accept(NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED))]
    pub(super) fn nvmlDeviceGetNvLinkState(
        device: Handle,
        link: c_uint,
        #[out] state: *mut nvmlEnableState_t,
    ) -> nvmlReturn_t;
    #[cuda_api(accept(NVML_ERROR_NOT_SUPPORTED))]
    pub(super) fn nvmlDeviceGetNvLinkRemotePciInfo_v2(
        device: Handle,
        link: c_uint,
        #[out] pci: *mut nvmlPciInfo_t,
    ) -> nvmlReturn_t;
    #[cuda_api(min_version = "12.0")]
    pub(super) fn nvmlDeviceGetGpuFabricInfo(
        device: Handle,
        #[out] fabric: *mut nvmlGpuFabricInfo_t,
    ) -> nvmlReturn_t;
}
