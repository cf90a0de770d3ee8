//! The list inside an attribute's parentheses: `flag`, `key = value` and `key(list)`.
//!
//! darling could read it, but its build time would exceed the budget in `docs/performance.md`.

use proc_macro2::{Span, TokenStream};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, Meta, Path, Result, Token};

use crate::ffi::spell;

/// Arguments whose keys are known, and given once.
pub(crate) struct Arguments {
    known: &'static [&'static str],
    given: Vec<(&'static str, Meta)>,
}

impl Arguments {
    pub(crate) fn new(known: &'static [&'static str]) -> Self {
        Self { known, given: Vec::new() }
    }

    /// Adds an attribute's arguments, if it has any.
    pub(crate) fn with_attribute(self, attr: &Attribute) -> Result<Self> {
        match &attr.meta {
            Meta::Path(_) => Ok(self),
            other => self.with_tokens(other.require_list()?.tokens.clone()),
        }
    }

    pub(crate) fn with_tokens(mut self, tokens: TokenStream) -> Result<Self> {
        for meta in Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens)? {
            let key = self.key(meta.path())?;
            if self.get(key).is_some() {
                let message = format!("`{key}` is given twice: remove one");
                return Err(Error::new_spanned(meta.path(), message));
            }
            self.given.push((key, meta));
        }
        Ok(self)
    }

    fn key(&self, path: &Path) -> Result<&'static str> {
        let name = spell(path);
        self.known.iter().copied().find(|known| *known == name).ok_or_else(|| {
            let advice = match nearest(&name, self.known) {
                Some(known) => format!("did you mean `{known}`?"),
                None => format!("use one of `{}`", self.known.join("`, `")),
            };
            Error::new_spanned(path, format!("unknown key `{name}`: {advice}"))
        })
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Meta> {
        self.given.iter().find(|(given, _)| *given == key).map(|(_, meta)| meta)
    }

    /// Where `key` stands, if it does.
    pub(crate) fn flag(&self, key: &str) -> Result<Option<Span>> {
        match self.get(key) {
            None => Ok(None),
            Some(Meta::Path(path)) => Ok(Some(path.span())),
            Some(other) => Err(Error::new_spanned(other, format!("write `{key}` with no value"))),
        }
    }

    /// The value of `key = value`, as `read` understands it.
    pub(crate) fn value<T>(&self, key: &str, read: fn(&Expr) -> Result<T>) -> Result<Option<T>> {
        match self.get(key) {
            None => Ok(None),
            Some(Meta::NameValue(pair)) => read(&pair.value).map(Some),
            Some(other) => Err(Error::new_spanned(other, format!("write `{key} = ...`"))),
        }
    }
}

/// Looks through the invisible group around a `macro_rules!` fragment.
pub(crate) fn ungroup(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungroup(&group.expr),
        other => other,
    }
}

pub(crate) fn path(expr: &Expr) -> Result<Path> {
    match ungroup(expr) {
        Expr::Path(path) if path.qself.is_none() => Ok(path.path.clone()),
        _ => Err(Error::new_spanned(expr, "write a path, without quotes")),
    }
}

pub(crate) fn ident(expr: &Expr) -> Result<Ident> {
    let ident = path(expr).ok().and_then(|path| path.get_ident().cloned());
    ident.ok_or_else(|| Error::new_spanned(expr, "write a plain name, without quotes"))
}

/// The one of `known` that `name` may be a misspelling of.
pub(crate) fn nearest(name: &str, known: &[&'static str]) -> Option<&'static str> {
    let scored = known.iter().map(|known| (strsim::jaro_winkler(name, known), *known));
    let (score, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.85).then_some(nearest)
}
