//! Compiling NVVM IR.

use super::generated::*;
use crate::libraries::NVVM;
use crate::stack::with_large_stack;
use crate::{CodeKind, DeviceCode, Error, ErrorKind, Result, Version, cuda_api, nesting};

/// The version of NVVM IR that the loaded library takes, for a module's `!nvvmir.version`.
#[inline]
pub fn ir_version() -> Result<Version> {
    Program::versions().map(|(major, minor, ..)| Version::new(major, minor))
}

/// Modules of NVVM IR that are compiled together. Each error carries the compiler's log.
///
/// ```no_run
/// # use cuda_api::nvvm::Program;
/// # fn run(ir: &str) -> cuda_api::Result<()> {
/// let mut program = Program::new()?;
/// program.add(ir, "kernels.ll")?;
/// let ptx = program.compile(&["-arch=compute_80"])?;
/// # Ok(())
/// # }
/// ```
#[cuda_api(handle = nvvmProgram, unsafe(destroy = nvvmDestroyProgram, Send))]
pub struct Program {
    /// The last compilation did not reach NVVM, whose log is that of an earlier one.
    #[default]
    has_stale_log: bool,
}

#[cuda_api]
impl Program {
    /// A program with no modules.
    #[unsafe(call(nvvmCreateProgram(out)))]
    pub fn new() -> Result<Self>;

    /// Adds a module in text form, which the log calls `name`.
    ///
    /// # Errors
    /// If it nests brackets more than 10,000 deep.
    #[inline]
    pub fn add(&mut self, ir: &str, name: &str) -> Result<()> {
        nesting::check(name, ir, after_token)?;
        // SAFETY: bitcode is never UTF-8, so the library takes this for text, which it checks.
        unsafe { self.add_bitcode(ir.as_bytes(), name) }
    }

    /// Adds a module in bitcode form.
    ///
    /// # Safety
    /// The bitcode must be complete and well-formed.
    #[unsafe(call(nvvmAddModuleToProgram(self, bitcode, bitcode.len(), name)))]
    pub unsafe fn add_bitcode(&mut self, bitcode: &[u8], name: &str) -> Result<()>;

    /// Adds bitcode, such as libdevice, from which only what the other modules use is taken.
    ///
    /// # Safety
    /// The bitcode must be complete and well-formed.
    #[unsafe(call(nvvmLazyAddModuleToProgram(self, bitcode, bitcode.len(), name)))]
    pub unsafe fn add_library(&mut self, bitcode: &[u8], name: &str) -> Result<()>;

    /// Verifies the modules and compiles them to PTX, or with `-gen-lto` to LTO-IR.
    #[inline]
    pub fn compile(&mut self, options: &[&str]) -> Result<DeviceCode> {
        self.has_stale_log = true;
        check(options)?;
        let bytes = with_large_stack(&NVVM, || self.compile_here(options));
        self.has_stale_log = bytes.as_ref().is_err_and(|error| error.kind() != ErrorKind::Status);
        let bytes = bytes.map_err(|error| error.with_log(&self.log().unwrap_or_default()))?;
        let is_binary = bytes.split_last().is_some_and(|(_, text)| text.contains(&0));
        let kind = if is_binary { CodeKind::LtoIr } else { CodeKind::Ptx };
        DeviceCode::compiled(kind, &bytes, "add a module first")
    }

    /// The compiler's errors and warnings.
    #[inline]
    pub fn log(&self) -> Result<String> {
        if self.has_stale_log { Ok(String::new()) } else { self.last_log() }
    }

    /// The compiler assumes valid IR, so it is verified first.
    #[unsafe(call(
        nvvmVerifyProgram(self, options.len(), options),
        nvvmCompileProgram(self, options.len(), options),
        nvvmGetCompiledResult(self, out[nvvmGetCompiledResultSize(self, out)]),
    ))]
    fn compile_here(&mut self, options: &[&str]) -> Result<Vec<u8>>;

    #[unsafe(call(nvvmGetProgramLog(self, out[nvvmGetProgramLogSize(self, out)])))]
    fn last_log(&self) -> Result<String>;

    #[unsafe(call(nvvmIRVersion(out, out, out, out)))]
    fn versions() -> Result<(u32, u32, i32, i32)>;
}

/// NVVM reads past the last option if that one passes the next on.
#[inline]
fn check(options: &[&str]) -> Result<()> {
    match options.last() {
        Some(last @ &("-Xopt" | "-Xllc" | "-Xlnk" | "-Xlto")) => {
            Err(Error::invalid_argument(format_args!("the option `{last}` has no value")))
        }
        _ => Ok(()),
    }
}

/// Skips a byte of IR, or a comment or string. A string may span lines, and cannot hold a quote.
fn after_token(text: &[u8]) -> &[u8] {
    match text {
        [] => text,
        [b';', ..] => &text[text.iter().take_while(|byte| !b"\r\n".contains(byte)).count()..],
        [b'/', b'*', rest @ ..] => nesting::after(b"*/", rest),
        [b'"', rest @ ..] => nesting::after(b"\"", rest),
        [_, rest @ ..] => rest,
    }
}
