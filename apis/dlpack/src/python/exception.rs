//! Errors on their way to Python.

use std::error::Error as StdError;
use std::ffi::CStr;
use std::fmt::{self, Debug, Display};
use std::io;

use cuda_api::driver::CUresult;
use cuda_api::{Error, ErrorKind};
use pyo3::exceptions::{PyBufferError, PyMemoryError, PyRuntimeError};
use pyo3::{PyErr, PyResult, Python};

/// An exception that Python raised, or an [`Error`] that will be raised as one.
///
/// An invalid argument becomes a `BufferError`, a lack of memory a `MemoryError`, and any other
/// error a `RuntimeError`.
pub struct Exception(Cause);

enum Cause {
    Python(PyErr),
    Rust(Error),
}

impl Exception {
    pub(super) fn python(error: impl Into<PyErr>) -> Self {
        Self(Cause::Python(error.into()))
    }

    /// Makes it this thread's current Python exception, as `PyErr_Restore` does.
    pub fn restore(self) {
        Python::try_attach(|py| self.into_pyo3().restore(py));
    }

    pub(super) fn into_pyo3(self) -> PyErr {
        match self.0 {
            Cause::Python(error) => error,
            Cause::Rust(error) => class(&error).1(error.to_string()),
        }
    }
}

/// The name of the exception that stands for `error`, and its constructor.
pub(super) fn class(error: &Error) -> (&'static CStr, fn(String) -> PyErr) {
    let is_out_of_memory = error.status() == Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY)
        || error.io().is_some_and(|error| error.kind() == io::ErrorKind::OutOfMemory);
    match error.kind() {
        ErrorKind::InvalidArgument => (c"BufferError", PyBufferError::new_err),
        _ if is_out_of_memory => (c"MemoryError", PyMemoryError::new_err),
        _ => (c"RuntimeError", PyRuntimeError::new_err),
    }
}

/// Prepares a result for pyo3 or dlpark.
pub(super) fn raise<T>(result: cuda_api::Result<T>) -> PyResult<T> {
    result.map_err(|error| Exception::from(error).into_pyo3())
}

/// Runs `work` attached to the interpreter.
pub(super) fn attach<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, Exception> {
    match Python::try_attach(work) {
        Some(result) => result.map_err(Exception::python),
        None => Err(Error::from(io::Error::other("Python is not running")).into()),
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        Self(Cause::Rust(error))
    }
}

impl Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Python(error) => Python::try_attach(|_| Display::fmt(error, f))
                .unwrap_or_else(|| f.write_str("an exception from a Python that has stopped")),
            Cause::Rust(error) => Display::fmt(error, f),
        }
    }
}

impl Debug for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl StdError for Exception {}
