//! Compiling CUDA C++.

mod brackets;
mod cancel;
#[cfg(target_os = "linux")]
mod locale;
mod outputs;

use self::outputs::Outputs;
use super::generated::*;
use super::options;
use crate::__private::Headers;
use crate::libraries::NVRTC;
use crate::stack::{is_replaced, with_large_stack};
use crate::{CodeKind, DeviceCode, Error, Result, Version, compute_cache, cuda_api};

const COMPILE: &str = "nvrtcCompileProgram";

/// The CUDA release of the loaded NVRTC.
#[inline]
pub fn version() -> Result<Version> {
    Program::version().map(|(major, minor)| Version::new(major, minor))
}

/// The architectures that the loaded NVRTC compiles for, in rising order: 80 stands for `sm_80`.
#[inline]
pub fn supported_architectures() -> Result<Vec<u32>> {
    Ok(Program::architectures()?.into_iter().map(i32::unsigned_abs).collect())
}

/// Compiles `source` to PTX, as [`Program::compile`] does. On failure, the error carries the
/// compiler's log.
///
/// Prefer a [`Compiler`](super::Compiler), which chooses code that the GPU and its driver can run.
#[inline]
pub fn compile_ptx(source: &str, options: &[&str]) -> Result<DeviceCode> {
    let mut program = Program::new(source, "source.cu")?;
    program.compile(options)?;
    program.ptx()
}

/// One translation unit of CUDA C++, and what it compiles to.
///
/// ```no_run
/// use cuda_api::nvrtc::Program;
///
/// let source = "template <int N> __global__ void fill(int *x) { *x = N; }";
/// let mut program = Program::new(source, "fill.cu")?;
/// program.add_name_expression("fill<3>")?;
/// program.compile(&["--gpu-architecture=sm_80"])?;
/// let (cubin, name) = (program.cubin()?, program.lowered_name("fill<3>")?);
/// # Ok::<(), cuda_api::Error>(())
/// ```
#[cuda_api(handle = nvrtcProgram, unsafe(destroy = nvrtcDestroyProgram, Send))]
pub struct Program {
    #[default]
    outputs: Outputs,
}

// The type is not `Sync`, so no output changes between the call for its size and the one for itself.
#[cuda_api]
impl Program {
    #[unsafe(call(nvrtcVersion(out, out)))]
    fn version() -> Result<(u32, u32)>;

    #[unsafe(call(nvrtcGetSupportedArchs(out[nvrtcGetNumSupportedArchs(out)])))]
    fn architectures() -> Result<Vec<i32>>;

    /// There must be as many `header_names` as `headers`.
    #[unsafe(call(
        nvrtcCreateProgram(out, source, name, headers.len(), headers, header_names),
        Self { outputs: Outputs::none() },
    ))]
    unsafe fn create(
        source: &str,
        name: &str,
        headers: &[&str],
        header_names: &[&str],
    ) -> Result<Self>;

    #[unsafe(call(nvrtcAddNameExpression(self, expression)))]
    fn add_any_expression(&mut self, expression: &str) -> Result<()>;

    #[unsafe(call(nvrtcCompileProgram(self, options.len(), options)))]
    fn compile_here(&mut self, options: &[&str]) -> Result<()>;

    #[unsafe(call(nvrtcGetProgramLog(self, out[nvrtcGetProgramLogSize(self, out)])))]
    fn last_log(&self) -> Result<String>;

    #[unsafe(call(nvrtcGetPTX(self, out[nvrtcGetPTXSize(self, out)])))]
    fn last_ptx(&self) -> Result<Vec<u8>>;

    #[unsafe(call(nvrtcGetCUBIN(self, out[nvrtcGetCUBINSize(self, out)])))]
    fn last_cubin(&self) -> Result<Vec<u8>>;

    #[unsafe(call(nvrtcGetLTOIR(self, out[nvrtcGetLTOIRSize(self, out)])))]
    fn last_lto_ir(&self) -> Result<Vec<u8>>;

    #[unsafe(call(nvrtcGetLoweredName(self, expression, out)))]
    fn last_name(&self, expression: &str) -> Result<Option<String>>;
}

impl Program {
    /// A program whose diagnostics call it `name`.
    #[inline]
    pub fn new(source: &str, name: &str) -> Result<Self> {
        Self::with_headers(source, name, &[])
    }

    /// A program that can include `headers`, each a name and its text.
    ///
    /// # Errors
    /// If a text nests brackets more than 10,000 deep.
    #[inline]
    pub fn with_headers(source: &str, name: &str, headers: &[(&str, &str)]) -> Result<Self> {
        brackets::check(name, source)?;
        headers.iter().try_for_each(|(name, text)| brackets::check(name, text))?;
        let (names, texts): (Vec<&str>, Vec<&str>) = headers.iter().copied().unzip();
        // SAFETY: both lists come from one.
        unsafe { Self::create(source, name, &texts, &names) }
    }

    /// Asks, before compiling, for the [lowered name](Self::lowered_name) of a kernel or a variable.
    /// A template in `expression` is instantiated.
    #[inline]
    pub fn add_name_expression(&mut self, expression: &str) -> Result<()> {
        brackets::check("expression", expression)?;
        self.add_any_expression(expression)
    }

    /// Compiles the program. On failure, the error carries the [log](Self::log).
    ///
    /// [CUDA's headers](super::include_directories) are searched after the directories that
    /// `options` name. Whatever an earlier compilation made is gone afterwards, even if this one
    /// fails. This never initialises CUDA: until the program has, NVRTC's own cache is off.
    #[inline]
    pub fn compile(&mut self, options: &[&str]) -> Result<()> {
        // A double gets the options that its test gave, whatever is installed on the machine.
        let headers =
            if is_replaced(&NVRTC, COMPILE) { Headers::default() } else { Headers::find() };
        self.compile_with_headers(options, &headers)
    }

    #[inline]
    pub(super) fn compile_with_headers(&mut self, options: &[&str], cuda: &Headers) -> Result<()> {
        self.outputs.begin();
        options::check(options)?;
        let directories =
            Vec::from_iter(cuda.directories.iter().filter_map(|it| options::include(it)));
        let mut all = options::with_directories(options, &directories);
        let avoids_cache = !is_replaced(&NVRTC, COMPILE)
            && NVRTC.loaded().is_some_and(compute_cache::must_be_avoided);
        if avoids_cache && !options::has(options, "no-cache") {
            all.insert(0, "--no-cache");
        }
        let compiled = with_large_stack(&NVRTC, || {
            #[cfg(target_os = "linux")]
            let _locale = locale::SavedLocale::new();
            self.compile_here(&all)
        });
        self.outputs.end(options, &compiled);
        compiled.map_err(|error| {
            let log = self.log().unwrap_or_default();
            let advice = cuda.advice(&log).unwrap_or_default();
            error.with_log(&format!("{}\n{advice}", log.trim_end()))
        })
    }

    /// The compiler's errors and warnings.
    #[inline]
    pub fn log(&self) -> Result<String> {
        unless(self.outputs.stale.log, || self.last_log())
    }

    /// The compiled PTX.
    #[inline]
    pub fn ptx(&self) -> Result<DeviceCode> {
        let bytes = unless(self.outputs.stale.ptx, || self.last_ptx())?;
        DeviceCode::compiled(CodeKind::Ptx, &bytes, "compile first, and without -dlto")
    }

    /// The compiled machine code, which needs an option such as `--gpu-architecture=sm_80`.
    #[inline]
    pub fn cubin(&self) -> Result<DeviceCode> {
        let bytes = unless(self.outputs.stale.cubin, || self.last_cubin())?;
        DeviceCode::compiled(
            CodeKind::Cubin,
            &bytes,
            "compile for a real architecture, as with -arch=sm_80",
        )
    }

    /// The compiled LTO-IR, which needs the option `-dlto` and CUDA 12.
    #[inline]
    pub fn lto_ir(&self) -> Result<DeviceCode> {
        let bytes = unless(self.outputs.stale.lto_ir, || self.last_lto_ir())?;
        DeviceCode::compiled(CodeKind::LtoIr, &bytes, "compile with -dlto")
    }

    /// The name that the compiled code has for an [expression](Self::add_name_expression).
    #[inline]
    pub fn lowered_name(&self, expression: &str) -> Result<String> {
        let name = unless(self.outputs.stale.names, || self.last_name(expression))?;
        name.ok_or_else(|| {
            Error::invalid_argument(format_args!("`{expression}` has no lowered name"))
        })
    }
}

/// A stale output is as good as none.
#[inline]
fn unless<T: Default>(is_stale: bool, fetch: impl FnOnce() -> Result<T>) -> Result<T> {
    if is_stale { Ok(T::default()) } else { fetch() }
}
