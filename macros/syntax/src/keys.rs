//! The keys inside `#[cuda_api(...)]`.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, ExprLit, Ident, Lit, LitStr, Meta, Path, Result, Token, Type, TypePath,
};

use crate::arguments::{self, Arguments, nearest, ungroup};
use crate::{BUILT_IN, Gate, Library, Version};

const NAMES: &[&str] = &[
    "lib",
    "status",
    "min_version",
    "max_version",
    "gate",
    "accept",
    "alternatives",
    "returns",
    "crate",
];

/// The keys written on one block or one function.
pub(crate) struct Keys {
    pub(crate) lib: Option<Library>,
    /// A type, or `Some(None)` for `status = none`.
    pub(crate) status: Option<Option<Type>>,
    pub(crate) min_version: Option<(Version, Span)>,
    pub(crate) max_version: Option<(Version, Span)>,
    pub(crate) gate: Option<Gate>,
    pub(crate) accept: Option<List<Ident>>,
    pub(crate) alternatives: Option<List<LitStr>>,
    /// Where `returns = string` stands.
    pub(crate) returns: Option<Span>,
    pub(crate) krate: Option<Path>,
}

impl Keys {
    /// Reads `args` and removes every further `#[cuda_api]` from `attrs`, as one list.
    pub(crate) fn take(args: TokenStream, attrs: &mut Vec<Attribute>) -> Result<Self> {
        let mut keys = Arguments::new(NAMES).with_tokens(args)?;
        for attr in attrs.extract_if(.., |attr| is_cuda_api(attr.path())) {
            keys = keys.with_attribute(&attr)?;
        }
        let accept = "list constants of the status type by name: `accept(CUDA_ERROR_NOT_READY)`";
        let alternatives = r#"list exported names as strings: `alternatives("f_12_0")`"#;
        Ok(Self {
            lib: keys.value("lib", library)?,
            status: keys.value("status", status)?,
            min_version: keys.value("min_version", version)?,
            max_version: keys.value("max_version", version)?,
            gate: keys.value("gate", gate)?,
            accept: List::read(keys.get("accept"), accept)?,
            alternatives: List::read(keys.get("alternatives"), alternatives)?,
            returns: keys.value("returns", returns)?,
            krate: keys.value("crate", arguments::path)?,
        })
    }

    /// Fills what a function leaves unsaid from its block.
    pub(crate) fn inherit(self, block: &Self) -> Self {
        // What the block says about its return value belongs to the block's status.
        let accept = block.accept.clone().filter(|_| self.status.is_none());
        let returns = block.returns.filter(|_| self.status.is_none());
        Self {
            lib: self.lib.or_else(|| block.lib.clone()),
            status: self.status.or_else(|| block.status.clone()),
            min_version: self.min_version.or(block.min_version),
            max_version: self.max_version.or(block.max_version),
            gate: self.gate.or(block.gate),
            accept: self.accept.or(accept),
            alternatives: self.alternatives,
            returns: self.returns.or(returns),
            krate: self.krate.or_else(|| block.krate.clone()),
        }
    }
}

pub(crate) fn is_cuda_api(path: &Path) -> bool {
    let last = path.segments.last();
    last.is_some_and(|segment| segment.ident == "cuda_api")
}

fn library(expr: &Expr) -> Result<Library> {
    let built_in = |name: &str| BUILT_IN.iter().find(|library| library.name == name);
    let message = match ungroup(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) => match built_in(&name.value()) {
            Some(library) => return Ok(Library::BuiltIn(library)),
            None => unknown_library(&name.value()),
        },
        Expr::Path(path) => match path.path.get_ident() {
            Some(name) if built_in(&name.to_string()).is_some() => {
                format!(r#"a built-in library's name is a string: write "{name}""#)
            }
            _ => return Ok(Library::Custom(path.path.clone())),
        },
        _ => "`lib` takes a built-in library's name, or the path of a `static Library`".into(),
    };
    Err(Error::new_spanned(expr, message))
}

fn unknown_library(name: &str) -> String {
    let lower = name.to_lowercase();
    let stem = lower.strip_prefix("lib").unwrap_or(&lower);
    let stem = match stem.split('.').next().unwrap_or(stem) {
        "cuda" | "nvcuda" => "driver",
        "runtime" => "cudart",
        "nvidia-ml" => "nvml",
        other => other,
    };
    let names = Vec::from_iter(BUILT_IN.iter().map(|library| library.name));
    let advice = match nearest(stem, &names) {
        Some(nearest) => format!(r#"did you mean "{nearest}"?"#),
        None => format!("the built-in ones are {}.", names.join(", ")),
    };
    format!("unknown library {name:?}: {advice} For your own, give the path of a `static Library`")
}

fn status(expr: &Expr) -> Result<Option<Type>> {
    match ungroup(expr) {
        Expr::Path(path) if path.path.is_ident("none") => Ok(None),
        Expr::Path(path) if !path.path.is_ident("None") => {
            let (qself, path) = (path.qself.clone(), path.path.clone());
            Ok(Some(Type::Path(TypePath { attrs: Vec::new(), qself, path })))
        }
        _ => {
            let message = "`status` takes a type without quotes, or `none` in lower case";
            Err(Error::new_spanned(expr, message))
        }
    }
}

fn version(expr: &Expr) -> Result<(Version, Span)> {
    let message = match ungroup(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => match Version::parse(&text.value()) {
            Some(version) => return Ok((version, text.span())),
            None => r#"malformed version: write "major.minor" or "major", as in "12.2""#.into(),
        },
        Expr::Lit(ExprLit { lit: number @ (Lit::Int(_) | Lit::Float(_)), .. }) => {
            format!(r#"a version is a string: write "{}""#, number.to_token_stream())
        }
        _ => r#"a version is a string, as in "12.2""#.into(),
    };
    Err(Error::new_spanned(expr, message))
}

fn is_word(expr: &Expr, word: &str) -> bool {
    matches!(ungroup(expr), Expr::Path(path) if path.path.is_ident(word))
}

fn gate(expr: &Expr) -> Result<Gate> {
    let gates = [("normal", Gate::Normal), ("strict", Gate::Strict), ("advisory", Gate::Advisory)];
    let found = gates.into_iter().find(|(word, _)| is_word(expr, word));
    let message = "`gate` takes `normal`, `strict` or `advisory`, without quotes";
    found.map(|(_, gate)| gate).ok_or_else(|| Error::new_spanned(expr, message))
}

fn returns(expr: &Expr) -> Result<Span> {
    if is_word(expr, "string") {
        return Ok(expr.span());
    }
    Err(Error::new_spanned(expr, "`returns` takes `string`, without quotes"))
}

/// `key(a, b)`
#[derive(Clone)]
pub(crate) struct List<T> {
    pub(crate) span: Span,
    pub(crate) items: Vec<T>,
}

impl<T: Parse> List<T> {
    fn read(meta: Option<&Meta>, usage: &str) -> Result<Option<Self>> {
        let Some(meta) = meta else {
            return Ok(None);
        };
        let items = meta
            .require_list()
            .and_then(|list| list.parse_args_with(Punctuated::<T, Token![,]>::parse_terminated))
            .map_err(|error| Error::new(error.span(), usage))?;
        Ok(Some(Self { span: meta.path().span(), items: items.into_iter().collect() }))
    }
}
