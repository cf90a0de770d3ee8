//! `#[cuda_api]` on an `impl` block.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Ident, ImplItem, ImplItemFn, ItemImpl, Path, Result, Signature, Token,
    Visibility,
};

use super::attribute::{self, AttributeConst};
use super::keys::{each_key, group, unknown, value};
use super::method::{self, Method};
use super::{Form, refuse};
use crate::mistakes::Mistakes;

/// An `impl` block.
pub struct Methods {
    /// The block as it was written, without its items.
    pub item: ItemImpl,
    /// Those items.
    pub members: Vec<Member>,
    /// The path of the `cuda_api` crate, if given.
    pub krate: Option<Path>,
}

/// One item of an `impl` block.
pub enum Member {
    /// A function without a body.
    Method(Box<Method>),
    /// A constant with `attribute(...)`.
    Attribute(Box<AttributeConst>),
    /// Anything else, which passes through.
    Other(Box<ImplItem>),
}

/// `#[unsafe(call(...))]` or `#[unsafe(attribute(...))]`
pub(super) struct Promise {
    /// Where `unsafe` stands.
    pub(super) span: Span,
    /// What is in the inner parentheses, unless the attribute itself is wrong.
    pub(super) content: Result<TokenStream>,
}

pub(super) fn parse(args: TokenStream, mut item: ItemImpl, mistakes: &mut Mistakes) -> Form {
    let mut krate = None;
    let read = |key: &Ident, input: ParseStream<'_>| value(key, input).map(|it| krate = Some(it));
    mistakes.note(each_key(args, &["crate"], read));
    let items = item.items.drain(..);
    let members = Vec::from_iter(items.map(|item| member(item, mistakes)));
    Form::Methods(Box::new(Methods { item, members, krate }))
}

fn member(mut item: ImplItem, mistakes: &mut Mistakes) -> Member {
    match &mut item {
        ImplItem::Verbatim(tokens) => {
            if let Ok((mut attrs, vis, signature)) = bodiless.parse2(tokens.clone()) {
                let promise = take_promise(&mut attrs, "call");
                let method = method::parse(attrs, vis, signature, promise, mistakes);
                return Member::Method(Box::new(method));
            }
        }
        ImplItem::Const(constant) => {
            if let Some(promise) = take_promise(&mut constant.attrs, "attribute") {
                let attribute = attribute::parse(constant.clone(), promise, mistakes);
                return Member::Attribute(Box::new(attribute));
            }
        }
        ImplItem::Fn(function) => {
            let promise = take_promise(&mut function.attrs, "call");
            if promise.is_some() {
                let message = "the attribute supplies the body: replace this with `;`";
                mistakes.add(Error::new(function.block.span(), message));
                let ImplItemFn { attrs, vis, sig, .. } = function.clone();
                return Member::Method(Box::new(Method::without_calls(attrs, vis, sig)));
            }
        }
        _ => {}
    }
    Member::Other(Box::new(item))
}

fn bodiless(input: ParseStream<'_>) -> Result<(Vec<Attribute>, Visibility, Signature)> {
    let parts = (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
    input.parse::<Token![;]>().map(|_| parts)
}

/// Removes `#[unsafe(name(...))]`, and whatever was meant to be it.
fn take_promise(attrs: &mut Vec<Attribute>, name: &str) -> Option<Promise> {
    let mut found = None;
    attrs.retain(|attr| {
        let Some((span, word, content)) = split(attr) else { return true };
        let content = if word != name {
            Err(unknown("promise", &word, &[name]))
        } else if !attr.path().is_ident("unsafe") {
            refuse(span, format!("the compiler cannot check this: write `#[unsafe({name}(...))]`"))
        } else if found.is_some() {
            refuse(word.span(), format!("`{name}` is given twice"))
        } else {
            Ok(content)
        };
        found = Some(Promise { span, content });
        false
    });
    found
}

/// The place of the first word, the name and the content of an attribute that looks like ours.
fn split(attr: &Attribute) -> Option<(Span, Ident, TokenStream)> {
    let (first, list) = (attr.path().get_ident()?, attr.meta.require_list().ok()?);
    let inner = |input: ParseStream<'_>| {
        let word = input.call(Ident::parse_any)?;
        group(&word, input).map(|content| (first.span(), word, content))
    };
    match first.to_string().as_str() {
        "unsafe" => inner.parse2(list.tokens.clone()).ok(),
        "call" | "attribute" => Some((first.span(), first.clone(), list.tokens.clone())),
        _ => None,
    }
}
