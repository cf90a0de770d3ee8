//! Lists of keys. darling cannot read them: the values are types and calls, and `unsafe(...)` is no path.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Ident, Result, Token, token};

use super::refuse;
use crate::arguments::nearest;

/// Has `read` take each key's value, and gives the first mistake. It reads on after that, and takes
/// a misspelt key for the one that was meant, so that the item's users add no errors of their own.
pub(crate) fn each_key(
    list: TokenStream,
    known: &[&str],
    mut read: impl FnMut(&Ident, ParseStream<'_>) -> Result<()>,
) -> Result<()> {
    let (mut seen, mut first_mistake) = (Vec::new(), None);
    let mut entry = |input: ParseStream<'_>| {
        let key = input.call(Ident::parse_any)?;
        if !known.iter().any(|known| key == known) {
            if let Some(meant) = nearest(&key.to_string(), known) {
                read(&Ident::new(meant, key.span()), input).ok();
            }
            return Err(unknown("key", &key, known));
        }
        if seen.contains(&key) {
            return refuse(key.span(), format!("`{key}` is given twice"));
        }
        seen.push(key.clone());
        read(&key, input)?;
        if is_at_end(input) { Ok(()) } else { Err(input.error("expected `,`")) }
    };
    let entries = |input: ParseStream<'_>| {
        while !input.is_empty() {
            if let Err(mistake) = entry(input) {
                first_mistake.get_or_insert(mistake);
            }
            while !is_at_end(input) {
                input.parse::<TokenTree>()?;
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(())
    };
    let parsed = entries.parse2(list);
    first_mistake.map_or(parsed, Err)
}

fn is_at_end(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

/// The value after `key =`.
pub(crate) fn value<T: Parse>(key: &Ident, input: ParseStream<'_>) -> Result<T> {
    if input.parse::<Token![=]>().is_err() || is_at_end(input) {
        return refuse(key.span(), format!("write `{key} = ...`"));
    }
    input.parse()
}

/// What stands in the parentheses after `key`.
pub(crate) fn group(key: &Ident, input: ParseStream<'_>) -> Result<TokenStream> {
    if !input.peek(token::Paren) {
        return refuse(key.span(), format!("write `{key}(...)`"));
    }
    let content;
    syn::parenthesized!(content in input);
    content.parse()
}

pub(crate) fn unknown(what: &str, name: &Ident, known: &[&str]) -> Error {
    let advice = match (nearest(&name.to_string(), known), known) {
        (Some(nearest), _) => format!("did you mean `{nearest}`?"),
        (None, [only]) => format!("expected `{only}`"),
        (None, _) => format!("expected one of `{}`", known.join("`, `")),
    };
    Error::new(name.span(), format!("unknown {what} `{name}`: {advice}"))
}
