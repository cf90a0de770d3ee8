//! The list inside an attribute's parentheses, as darling reads it.
//!
//! darling takes a quoted path or name for the thing itself, and `flag = true` for a flag. We keep
//! to one spelling, so the readers here stand in for its own.

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::path_to_string;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, Meta, Path};

use crate::mistakes::Mistakes;

/// An attribute's arguments, if it has any.
pub(crate) fn items(attr: &Attribute) -> syn::Result<Vec<NestedMeta>> {
    match &attr.meta {
        Meta::Path(_) => Ok(Vec::new()),
        other => NestedMeta::parse_meta_list(other.require_list()?.tokens.clone()),
    }
}

/// Reads all of an attribute's arguments.
pub(crate) fn read<T: FromMeta>(attr: &Attribute) -> syn::Result<T> {
    Ok(T::from_list(&items(attr)?)?)
}

/// What could not be read of a list whose keys are all optional.
#[derive(Clone, Default)]
pub(crate) struct Unread {
    pub(crate) mistakes: Mistakes,
    /// The keys that were given with a wrong value, or twice.
    keys: Vec<String>,
    /// Whether something was not recognised at all, and so may have been meant as any key.
    has_unknown: bool,
}

impl Unread {
    /// For a list that could not even be split into keys.
    pub(crate) fn all(error: Error) -> Self {
        let mut unread = Self { has_unknown: true, ..Self::default() };
        unread.mistakes.add(error);
        unread
    }

    /// Whether a complaint about `key`, or about its absence, may only repeat a known mistake.
    pub(crate) fn may_hide(&self, key: &str) -> bool {
        self.has_unknown || self.keys.iter().any(|unread| unread == key)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.mistakes.note(other.mistakes.finish());
        self.keys.extend(other.keys);
        self.has_unknown |= other.has_unknown;
    }
}

/// Reads as much of a list as is right, so that checks of that part can still be made.
pub(crate) fn salvage<T: FromMeta + Default>(items: Vec<NestedMeta>) -> (T, Unread) {
    let mut unread = Unread::default();
    if let Some(keys) = unread.mistakes.note(T::from_list(&items).map_err(Error::from)) {
        return (keys, unread);
    }
    let mut right: Vec<NestedMeta> = Vec::new();
    for item in items {
        let key = key_of(&item).cloned();
        right.push(item);
        if T::from_list(&right).is_err() {
            right.pop();
            match key.filter(is_key::<T>) {
                Some(key) => unread.keys.push(path_to_string(&key)),
                None => unread.has_unknown = true,
            }
        }
    }
    (T::from_list(&right).unwrap_or_default(), unread)
}

fn key_of(item: &NestedMeta) -> Option<&Path> {
    match item {
        NestedMeta::Meta(meta) => Some(meta.path()),
        NestedMeta::NameValueInvalidExpr(meta) => Some(&meta.path),
        NestedMeta::Lit(_) => None,
    }
}

/// darling's errors have no kind to ask for, but it calls only a key that it knows a duplicate.
fn is_key<T: FromMeta>(key: &Path) -> bool {
    let word = NestedMeta::Meta(Meta::Path(key.clone()));
    let duplicate = darling::Error::duplicate_field_path(key).to_string();
    let errors = T::from_list(&[word.clone(), word]).err().into_iter().flatten();
    errors.map(|error| error.to_string()).any(|message| message == duplicate)
}

/// Looks through the invisible group around a `macro_rules!` fragment.
pub(crate) fn ungroup(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungroup(&group.expr),
        other => other,
    }
}

pub(crate) fn refuse<T>(culprit: &impl Spanned, message: impl ToString) -> darling::Result<T> {
    Err(darling::Error::custom(message.to_string()).with_span(culprit))
}

/// The value of `key = value`, as it was written.
pub(crate) fn value(meta: &Meta) -> darling::Result<&Expr> {
    match meta {
        Meta::NameValue(pair) => Ok(&pair.value),
        other => refuse(other, format!("write `{} = ...`", path_to_string(other.path()))),
    }
}

pub(crate) fn expr(meta: &Meta) -> darling::Result<Expr> {
    value(meta).cloned()
}

/// Where a key without a value stands.
pub(crate) fn flag(meta: &Meta) -> darling::Result<Span> {
    match meta {
        Meta::Path(path) => Ok(path.span()),
        other => refuse(other, format!("write `{}` with no value", path_to_string(other.path()))),
    }
}

pub(crate) fn path(meta: &Meta) -> darling::Result<Path> {
    match ungroup(value(meta)?) {
        Expr::Path(path) if path.qself.is_none() => Ok(path.path.clone()),
        other => refuse(other, "write a path, without quotes"),
    }
}

pub(crate) fn ident(meta: &Meta) -> darling::Result<Ident> {
    let value = value(meta)?;
    match path(meta).ok().and_then(|path| path.get_ident().cloned()) {
        Some(ident) => Ok(ident),
        None => refuse(value, "write a plain name, without quotes"),
    }
}

/// The meaning of `key = word`, for one of a few `words`.
pub(crate) fn word<T: Copy>(meta: &Meta, words: &[(&str, T)]) -> darling::Result<T> {
    let ident = ident(meta)?;
    match words.iter().find(|(word, _)| ident == word) {
        Some((_, meaning)) => Ok(*meaning),
        None => {
            let words = words.iter().map(|(word, _)| word);
            let error = darling::Error::unknown_value_with_alts(&ident.to_string(), words);
            Err(error.with_span(&ident))
        }
    }
}

/// The one of `known` that `name` may be a misspelling of.
pub fn nearest<T: AsRef<str>>(name: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(name, known.as_ref()), known));
    let (score, nearest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.85).then_some(nearest)
}
