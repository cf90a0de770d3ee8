//! The functions behind the owning types, with their parameters' roles.

use std::ffi::{c_int, c_uint};

use super::{
    CUfileBatchHandle_t, CUfileDescr_t, CUfileDrvProps_t, CUfileError, CUfileHandle_t,
    CUfileIOParams_t,
};
use crate::cuda_api;

#[cuda_api(lib = "cufile", status = CUfileError)]
unsafe extern "C" {
    pub(super) safe fn cuFileDriverOpen() -> CUfileError;
    pub(super) safe fn cuFileDriverGetProperties(
        #[out] properties: *mut CUfileDrvProps_t,
    ) -> CUfileError;

    #[cuda_api(min_version = "12.3")]
    pub(super) safe fn cuFileGetVersion(#[out] version: *mut c_int) -> CUfileError;
    #[cuda_api(min_version = "13.0")]
    pub(super) safe fn cuFileGetBARSizeInKB(
        gpu: c_int,
        #[out] kibibytes: *mut usize,
    ) -> CUfileError;

    pub(super) fn cuFileHandleRegister(
        #[out] handle: *mut CUfileHandle_t,
        #[in_out] file: *mut CUfileDescr_t,
    ) -> CUfileError;

    pub(super) fn cuFileBatchIOSetUp(
        #[out] batch: *mut CUfileBatchHandle_t,
        capacity: c_uint,
    ) -> CUfileError;
    pub(super) fn cuFileBatchIOSubmit(
        batch: CUfileBatchHandle_t,
        count: c_uint,
        #[slice(len = count)] requests: *mut CUfileIOParams_t,
        flags: c_uint,
    ) -> CUfileError;
}
