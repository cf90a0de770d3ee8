//! Whether a file is open for a request.
//!
//! cuFile checks that too, but so late that a batch's buffers would leak, and a busy stream would abort.

use std::ffi::c_int;
use std::os::fd::AsRawFd;

use super::{CUfileError_t, CUfileOpError, Request, cuFileBatchIOSubmit};
use crate::driver::CUresult;
use crate::libraries::CUFILE;
use crate::stack::is_replaced;
use crate::{Function, Result, Status, Symbol};

const F_GETFL: c_int = 3;
const O_ACCMODE: c_int = 3;
const O_RDONLY: c_int = 0;
const O_WRONLY: c_int = 1;

unsafe extern "C" {
    fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
}

/// Why the file is not open for `request`, if it is not.
pub(super) fn problem<B>(request: &Request<B>) -> Option<&'static str> {
    // SAFETY: the descriptor is open, and this command only reads its flags.
    let mode: c_int = unsafe { fcntl(request.file.as_std().as_raw_fd(), F_GETFL) } & O_ACCMODE;
    match (mode, request.is_a_read()) {
        _ if request.is_empty() => None,
        (O_WRONLY, true) => Some("the file is not open for reading"),
        (O_RDONLY, false) => Some("the file is not open for writing"),
        _ => None,
    }
}

/// Fails with the status that `cuFileBatchIOSubmit` would give.
pub(super) fn check_for_a_batch<B>(request: &Request<B>) -> Result<()> {
    let call: &Symbol = cuFileBatchIOSubmit::symbol();
    // A double need not use the file at all.
    let Some(problem) = problem(request).filter(|_| !is_replaced(&CUFILE, call.name())) else {
        return Ok(());
    };
    let err = CUfileOpError::CU_FILE_INVALID_FILE_OPEN_FLAG;
    let status = CUfileError_t { err, cu_err: CUresult::CUDA_SUCCESS };
    status.into_result().map_err(|error| error.in_call(call).with_log(problem))
}
