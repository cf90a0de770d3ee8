//! Joining the user's tokens with ours, so that errors and lints point to the right ones.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;

/// An `unsafe` block that counts as the user's, so that `forbid(unsafe_code)` sees it.
pub(super) fn promised(promise: Span, body: impl ToTokens) -> TokenStream {
    quote_spanned!(promise=> unsafe { #body })
}

/// The body of a method or an attribute. In it `__rt` names the runtime, under any span.
pub(super) fn body(promise: Span, krate: &Path, statements: TokenStream) -> TokenStream {
    promised(promise, quote!(use #krate::__private as __rt; #statements))
}

/// The lints that code with the user's spans could trip through no fault of theirs.
pub(super) fn allowances() -> TokenStream {
    quote!(#[allow(unused_unsafe, clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)])
}

/// Replaces the variable `from`, but not the same word as a field or a method, or at the start of a path.
pub(super) fn rename(tokens: TokenStream, from: &str, to: &Ident) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let is = |index: usize, wanted: char| matches!(tokens.get(index), Some(TokenTree::Punct(it)) if it.as_char() == wanted);
    let is_member =
        |index: usize| is(index.wrapping_sub(1), '.') && !is(index.wrapping_sub(2), '.');
    let renamed = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Ident(word) if word == from && !is(index + 1, ':') && !is_member(index) => {
            Ident::new(&to.to_string(), to.span().located_at(word.span())).into()
        }
        TokenTree::Group(group) => {
            let mut renamed = Group::new(group.delimiter(), rename(group.stream(), from, to));
            renamed.set_span(group.span());
            renamed.into()
        }
        other => other.clone(),
    });
    renamed.collect()
}

/// A span for our own code, whose errors point to `span`. rustc can join only spans of one origin,
/// so the first and the last token of an expression must both have it.
pub(super) fn blaming(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// Makes errors in a short expression, such as `&mut *name`, point to `span`. Its variable is the
/// first name in it, and still means what it did.
pub(super) fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let is_name = |token: &TokenTree| matches!(token, TokenTree::Ident(name) if name != "mut");
    let span =
        tokens.clone().into_iter().find(is_name).map_or(span, |it| it.span().located_at(span));
    let moved = tokens.into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    moved.collect()
}

/// Makes errors in a path or a type point to `span`.
pub(super) fn relocate(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        token.set_span(token.span().located_at(span));
        token
    });
    moved.collect()
}

/// The spans of the first and the last token.
pub(super) fn ends(tokens: &TokenStream) -> [Span; 2] {
    let mut spans = tokens.clone().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    [first, spans.last().unwrap_or(first)]
}
