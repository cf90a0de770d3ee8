//! `#[cuda_api(kernels = ...)]` on an extern block.

mod kernel;
mod parameter;
mod size;

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, ForeignItem, Ident, ItemForeignMod, LitStr, Path, Result, Token,
    parse_quote,
};

pub use self::kernel::{Kernel, Shapes};
pub use self::parameter::{Length, Parameter, Passing};
pub use self::size::{Dimension, Size};
use crate::mistakes::Mistakes;
use crate::owning::keys::{each_key, group, value};

const SOURCE_KEYS: [&str; 4] = ["options", "defines", "headers", "feature_set"];

/// A block of kernels. As much of it as could be read is kept beside the mistakes.
pub struct Kernels {
    /// The block's own attributes, which are the type's.
    pub attrs: Vec<Attribute>,
    /// The type's name.
    pub name: Ident,
    /// What NVRTC is given, if the block has a `source`.
    pub source: Option<Source>,
    /// The kernels.
    pub kernels: Vec<Kernel>,
    /// The path of the `cuda_api` crate, if given.
    pub krate: Option<Path>,
}

/// The keys that concern NVRTC.
pub struct Source {
    /// The C++.
    pub text: Expr,
    /// NVRTC's options.
    pub options: Vec<Expr>,
    /// Each macro's name and value.
    pub defines: Vec<(Ident, Expr)>,
    /// Each header's name and text.
    pub headers: Vec<(LitStr, Expr)>,
    /// The value of `feature_set`.
    pub feature_set: Option<Expr>,
}

/// Whether an attribute with these arguments declares kernels, and not a library's functions.
pub fn is_requested(args: &TokenStream) -> bool {
    let tokens = Vec::from_iter(args.clone());
    let mut keys =
        tokens.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','));
    keys.any(|key| matches!(key.first(), Some(TokenTree::Ident(name)) if name == "kernels"))
}

/// Parses the attribute's arguments and its block.
pub fn parse(args: TokenStream, item: TokenStream) -> (Option<Kernels>, Result<()>) {
    let mut mistakes = Mistakes::default();
    let misplaced = |_| Error::new(args.span(), "`kernels` goes on an `unsafe extern \"C\"` block");
    let block = mistakes.note(syn::parse2::<ItemForeignMod>(item).map_err(misplaced));
    let kernels = block.and_then(|block| read(args, block, &mut mistakes));
    (kernels, mistakes.finish())
}

fn read(args: TokenStream, block: ItemForeignMod, mistakes: &mut Mistakes) -> Option<Kernels> {
    let (mut name, mut krate, mut text, mut needs_source) = (None, None, None, None);
    let (mut options, mut defines, mut headers, mut feature_set) = Default::default();
    let known = [&["kernels", "source", "crate"][..], &SOURCE_KEYS].concat();
    let read = each_key(args, &known, |key, input| {
        match key.to_string().as_str() {
            "kernels" => name = Some(value(key, input)?),
            "source" => text = Some(value(key, input)?),
            "crate" => krate = Some(value(key, input)?),
            "options" => options = list(key, input, Expr::parse)?,
            "defines" => defines = list(key, input, define)?,
            "headers" => headers = list(key, input, header)?,
            _ => feature_set = Some(value(key, input)?),
        }
        needs_source =
            needs_source.take().or(SOURCE_KEYS.iter().any(|it| key == it).then(|| key.clone()));
        Ok(())
    });
    if let (Some(()), Some(key), None) = (mistakes.note(read), needs_source, &text) {
        mistakes.add(Error::new(
            key.span(),
            format!("`{key}` is for the compiler, and there is no `source`"),
        ));
    }
    if block.unsafety.is_none() {
        mistakes.add(Error::new(
            block.abi.span(),
            "declaring kernels is a promise: write `unsafe extern`",
        ));
    }
    let kernels = block.items.into_iter().filter_map(|item| match item {
        ForeignItem::Fn(function) => Some(Kernel::read(function, mistakes)),
        other => mistakes.note(Err(Error::new(other.span(), "only kernels can be declared here"))),
    });
    let kernels = Vec::from_iter(kernels);
    let source = text.map(|text| Source { text, options, defines, headers, feature_set });
    Some(Kernels { attrs: block.attrs, name: name?, source, kernels, krate })
}

fn list<T>(
    key: &Ident,
    input: ParseStream<'_>,
    item: fn(ParseStream<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    let items =
        |input: ParseStream<'_>| Punctuated::<T, Token![,]>::parse_terminated_with(input, item);
    items.parse2(group(key, input)?).map(Vec::from_iter)
}

/// `NAME = value`, or `NAME` for 1.
fn define(input: ParseStream<'_>) -> Result<(Ident, Expr)> {
    let name = input.parse()?;
    Ok((
        name,
        if input.parse::<Option<Token![=]>>()?.is_some() {
            input.parse()?
        } else {
            parse_quote!(1)
        },
    ))
}

/// `"name" = text`
fn header(input: ParseStream<'_>) -> Result<(LitStr, Expr)> {
    let name = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok((name, input.parse()?))
}
