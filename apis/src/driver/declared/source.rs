//! Compiling the source of declared kernels.

use std::fmt::Display;

use super::{Kernels, Signature, proof};
use crate::driver::{Context, Module};
use crate::nvrtc::{Compiler, FeatureSet};
use crate::{DeviceCode, Result};

/// The keys of a declaration that concern NVRTC.
pub struct Source<'a> {
    pub text: &'a str,
    pub options: &'a [&'a str],
    pub defines: &'a [(&'a str, &'a dyn Display)],
    pub headers: &'a [(&'a str, &'a str)],
    pub feature_set: Option<FeatureSet>,
    pub signatures: &'static [Signature],
}

impl Source<'_> {
    /// The code and each kernel's symbol, if every kernel has its signature.
    pub fn prove(&self, compiler: &Compiler) -> Result<(DeviceCode, Vec<String>)> {
        let mut compiler = compiler.clone().options(self.options);
        for (name, value) in self.defines {
            compiler = compiler.define_if_new(name, value);
        }
        for (name, text) in self.headers {
            compiler = compiler.header(*name, *text);
        }
        let compiler = self.feature_set.into_iter().fold(compiler, Compiler::feature_set);
        let text = [self.text, &proof::text(self.signatures)].concat();
        let names = Vec::from_iter(self.signatures.iter().map(|it| it.link_name));
        compiler
            .compile_with_names(&text, &names)
            .map_err(|error| proof::explain(error, self.signatures))
    }

    /// # Safety
    /// As `compiler` compiles them, the kernels must keep the promises of the declaration of `K`.
    pub unsafe fn load<K>(&self, context: &Context, compiler: &Compiler) -> Result<Kernels<K>> {
        let (code, symbols) = self.prove(compiler)?;
        Kernels::find(
            &Module::load(context, &code)?,
            self.signatures,
            symbols.iter().map(String::as_str),
        )
    }
}
