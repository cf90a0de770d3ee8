//! One compilation, with everything decided.

use crate::__private::Headers;
use crate::nvrtc::Program;
use crate::{CodeKind, DeviceCode, Result};

/// Code, and the lowered name of each expression.
pub(in crate::nvrtc) type Compiled = (DeviceCode, Vec<String>);

/// All that NVRTC is given, and so all that a cache's key starts from.
pub(in crate::nvrtc) struct Unit<'a> {
    pub(in crate::nvrtc) source: &'a str,
    pub(in crate::nvrtc) file_name: &'a str,
    /// Each is a name and its text.
    pub(in crate::nvrtc) headers: &'a [(&'a str, &'a str)],
    pub(in crate::nvrtc) cuda_headers: Headers,
    pub(in crate::nvrtc) options: &'a [&'a str],
    pub(in crate::nvrtc) expressions: &'a [&'a str],
    pub(in crate::nvrtc) kind: CodeKind,
}

impl Unit<'_> {
    #[inline]
    pub(in crate::nvrtc) fn compile(&self) -> Result<Compiled> {
        let mut program = Program::with_headers(self.source, self.file_name, self.headers)?;
        for expression in self.expressions {
            program.add_name_expression(expression)?;
        }
        program.compile_with_headers(self.options, &self.cuda_headers)?;
        let code = match self.kind {
            CodeKind::Ptx => program.ptx(),
            CodeKind::LtoIr => program.lto_ir(),
            CodeKind::Cubin | CodeKind::Fatbin => program.cubin(),
        }?;
        let names = self.expressions.iter().map(|expression| program.lowered_name(expression));
        Ok((code, names.collect::<Result<_>>()?))
    }
}
