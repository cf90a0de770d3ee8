//! The forms that derive owning types: a struct that holds a handle, and an `impl` block.

mod handle;
mod member;
mod plan;

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, Item, Result, Token};

pub use self::handle::{Destructor, HandleType, OwnField, ParentType, Waits};
pub use self::member::{AttributeConst, Member, Method, Methods};
pub use self::plan::{Argument, Invocation, Plan, Size};
use crate::arguments::nearest;
use crate::mistakes::Mistakes;

/// What stands under the attribute. As much of it as could be read is kept beside the mistakes, so
/// that its users add no errors of their own.
pub enum Form {
    /// `#[cuda_api(handle = ...)] struct`
    Handle(Box<HandleType>),
    /// `#[cuda_api] impl`
    Methods(Box<Methods>),
    /// An item from which nothing can be derived.
    Unchanged(Box<Item>),
}

/// Parses a struct or an `impl` block, and gives `None` for any other item.
pub fn parse(args: &TokenStream, item: &TokenStream) -> Option<(Form, Result<()>)> {
    if !is_struct_or_impl(item) {
        return None;
    }
    let mut mistakes = Mistakes::default();
    let form = match syn::parse2(item.clone()).ok()? {
        Item::Struct(item) => handle::parse(args.clone(), item, &mut mistakes),
        Item::Impl(item) => member::parse(args.clone(), item, &mut mistakes),
        _ => return None,
    };
    Some((form, mistakes.finish()))
}

/// Spares an extern block, which may hold thousands of functions, a second parse.
fn is_struct_or_impl(item: &TokenStream) -> bool {
    let words = item.clone().into_iter().filter_map(|token| match token {
        proc_macro2::TokenTree::Ident(word) => Some(word.to_string()),
        _ => None,
    });
    let kind = words.into_iter().find(|word| ["struct", "impl", "fn"].contains(&word.as_str()));
    kind.is_some_and(|kind| kind != "fn")
}

/// Reads a list of keys, of which `read` takes each one's value. darling cannot: the values are
/// types and calls, and `unsafe(...)` is no path.
fn each_key(
    list: TokenStream,
    known: &[&str],
    mut read: impl FnMut(&Ident, ParseStream<'_>) -> Result<()>,
) -> Result<()> {
    let mut seen: Vec<Ident> = Vec::new();
    let keys = |input: ParseStream<'_>| {
        while !input.is_empty() {
            let key = input.call(Ident::parse_any)?;
            if !known.iter().any(|known| key == known) {
                return Err(unknown("key", &key, known));
            }
            if seen.contains(&key) {
                return Err(Error::new(key.span(), format!("`{key}` is given twice")));
            }
            read(&key, input)?;
            seen.push(key);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    };
    keys.parse2(list)
}

/// The value after `key =`.
fn value<T: syn::parse::Parse>(key: &Ident, input: ParseStream<'_>) -> Result<T> {
    let usage = |_| Error::new(key.span(), format!("write `{key} = ...`"));
    input.parse::<Token![=]>().map_err(usage)?;
    input.parse()
}

/// What stands in the parentheses after a key.
fn group(input: ParseStream<'_>) -> Result<TokenStream> {
    let content;
    syn::parenthesized!(content in input);
    content.parse()
}

fn unknown(what: &str, name: &Ident, known: &[&str]) -> Error {
    let advice = match nearest(&name.to_string(), known) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("expected one of `{}`", known.join("`, `")),
    };
    Error::new(name.span(), format!("unknown {what} `{name}`: {advice}"))
}

fn refuse<T>(span: Span, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(span, message))
}
