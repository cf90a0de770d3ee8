//! Recognising names in the user's expressions and types.

use proc_macro2::{TokenStream, TokenTree};
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, GenericArgument, Ident, PathArguments, Result, Type};

use super::refuse;
use crate::arguments::ungroup;
use crate::ffi;

/// Whether `name` occurs anywhere in `tokens`.
pub fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

pub(super) fn is_word(expr: &Expr, word: &str) -> bool {
    matches!(ungroup(expr), Expr::Path(path) if path.path.is_ident(word))
}

pub(super) fn function(expr: &Expr) -> Result<ExprPath> {
    match ungroup(expr) {
        Expr::Path(path) => Ok(path.clone()),
        other => refuse(other.span(), "name a function that `#[cuda_api]` has declared"),
    }
}

/// The generic argument at `index` of a type such as `Result<T>`.
pub(super) fn type_argument(ty: &Type, index: usize) -> Option<&Type> {
    let Type::Path(path) = ffi::ungroup(ty) else { return None };
    let PathArguments::AngleBracketed(list) = &path.path.segments.last()?.arguments else {
        return None;
    };
    match list.args.iter().nth(index)? {
        GenericArgument::Type(ty) => Some(ffi::ungroup(ty)),
        _ => None,
    }
}
