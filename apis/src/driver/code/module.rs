//! Loaded device code, and its kernels.

use super::jit::Report;
use crate::driver::Context;
use crate::driver::generated::*;
use crate::handle::Handle;
use crate::{CodeKind, DeviceCode, Error, Result, cuda_api};

/// Device code that is loaded into a context. It stays loaded until its clones and its
/// [`Kernel`]s are all gone. Loading it and dropping the last of them both wait for the device.
#[cuda_api(
    handle = CUmodule,
    parent = Context,
    shared,
    unsafe(destroy = cuModuleUnload, never_synchronizes, Send, Sync)
)]
pub struct Module;

#[cuda_api]
impl Module {
    /// Loads a cubin or a fat binary, or compiles and loads PTX. On failure, the error carries the
    /// log of the driver's compiler.
    #[inline]
    pub fn load(context: &Context, code: &DeviceCode) -> Result<Self> {
        if code.kind() == CodeKind::LtoIr {
            return Err(Error::invalid_argument(
                "LTO-IR cannot be loaded: link it with nvJitLink first",
            ));
        }
        let mut report = Report::new(false);
        // SAFETY: the code is well-formed and terminated, and the storage is the report's.
        let loaded = unsafe {
            let storage = report.storage();
            Self::load_with(context, code.as_input(), &mut (*storage).keys, &mut (*storage).values)
        };
        loaded.map_err(|error| error.with_log(&report.errors()))
    }

    #[unsafe(call(cuModuleLoadDataEx(out, code, keys.len(), keys, values)))]
    unsafe fn load_with(
        #[parent] context: &Context,
        code: &[u8],
        keys: &mut [CUjit_option],
        values: &mut [*mut std::ffi::c_void],
    ) -> Result<Self>;

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.parent()
    }

    /// The kernel that has this name in the compiled code. A C++ name is mangled there, unless it
    /// is `extern "C"`.
    #[inline]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let explain =
            |error: Error| error.with_log(&format!("while looking for the kernel `{name}`"));
        self.function(name).map_err(explain)
    }

    #[unsafe(call(cuModuleGetFunction(out, self, name)))]
    fn function(#[parent] &self, name: &str) -> Result<Kernel>;
}

/// A `__global__` function, for [`Stream::launch`](crate::driver::Stream::launch).
#[cuda_api(handle = CUfunction, parent = Module, shared, without(borrow_raw), unsafe(Send, Sync))]
pub struct Kernel;

impl Kernel {
    /// Uses a function of a module that something else owns.
    ///
    /// # Safety
    /// `raw` must belong to `context`, and stay loaded for as long as the result and its clones.
    #[inline]
    pub unsafe fn borrow_raw(context: &Context, raw: CUfunction) -> Self {
        // SAFETY: the module only holds the context, and the caller vouches for the rest.
        let handle =
            unsafe { Self::__own(&Module::borrow_raw(context, std::ptr::null_mut()), raw) };
        Self { handle }
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.parent().context()
    }
}
