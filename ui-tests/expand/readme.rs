#[cuda_api(lib="cufile", status=CUfileError, min_version="12.2")]
pub unsafe extern "C" fn cuFileStreamRegister(stream: CUstream, flags: c_uint) -> CUfileError;
