//! Loaded device code, and its kernels.

use bytemuck::Pod;

use super::Kernel;
use super::jit::Report;
use crate::driver::generated::*;
use crate::driver::{Context, DeviceBuffer};
use crate::handle::Handle;
use crate::{CodeKind, DeviceCode, Error, Result, cuda_api};

/// Device code that is loaded into a context. It stays loaded until its clones and its
/// [`Kernel`]s are all gone. Loading it and dropping the last of them both wait for the device.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(context: &Context, code: &cuda_api::DeviceCode) -> cuda_api::Result<()> {
/// let module = Module::load(context, code)?;
/// let kernel = module.kernel("scale")?;
/// # Ok(())
/// # }
/// ```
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
        self.kernel_as(name, name)
    }

    /// The kernel that the code calls `symbol`, and that messages call `name`.
    pub(in crate::driver) fn kernel_as(&self, symbol: &str, name: &str) -> Result<Kernel> {
        Kernel::find(self, symbol, name).map_err(|error| {
            let is_missing = error.status() == Some(CUresult::CUDA_ERROR_NOT_FOUND);
            let advice = if is_missing {
                "; C++ mangles its name unless it is declared `extern \"C\"`"
            } else {
                ""
            };
            error.with_log(&format!("while looking for the kernel `{symbol}`{advice}"))
        })
    }

    /// The names that its kernels have in the compiled code, in alphabetical order. It needs CUDA 12.4.
    #[inline]
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        // SAFETY: each function is this module's.
        let names = self.functions()?.into_iter().map(|function| unsafe { self.name_of(function) });
        let mut names = names.collect::<Result<Vec<String>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    #[unsafe(call(cuModuleEnumerateFunctions(out[cuModuleGetFunctionCount(out, self)], out.len(), self)))]
    fn functions(&self) -> Result<Vec<CUfunction>>;

    #[unsafe(call(cuFuncGetName(out, function)))]
    unsafe fn name_of(&self, function: CUfunction) -> Result<String>;

    /// A `__device__` or `__constant__` variable, as a buffer that keeps the module loaded. Its uses on
    /// different streams are not ordered.
    ///
    /// # Errors
    /// If there is none of this name, or its bytes do not make a whole number of aligned `T`s.
    ///
    /// # Safety
    /// Whatever is written there must be valid for the module's kernels, which may use it as an address.
    /// The address that `into_raw` gives for the buffer must not be freed or adopted. cuFile must not
    /// be given two buffers of one variable at once.
    pub unsafe fn global<T: Pod>(&self, name: &str) -> Result<DeviceBuffer<T>> {
        let explain =
            |error: Error| error.with_log(&format!("while looking for the variable `{name}`"));
        let (address, size) = self.variable(name).map_err(explain)?;
        // SAFETY: the module has so many bytes there.
        unsafe { DeviceBuffer::in_module(self, address, size) }.map_err(explain)
    }

    /// Leaves it loaded for as long as its context lasts.
    pub(in crate::driver) fn give_up(&self) {
        self.handle.give_up();
    }

    #[unsafe(call(cuModuleGetGlobal_v2(out, out, self, name)))]
    fn variable(&self, name: &str) -> Result<(CUdeviceptr, usize)>;
}
