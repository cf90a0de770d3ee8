//! The item under the attribute: a function without a body, or an extern block.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{
    Attribute, Error, ForeignItem, ForeignItemFn, Ident, ItemFn, ItemForeignMod, Visibility,
};

use crate::ast::{Broken, Declaration};
use crate::declaration::{self, Context, is_shared};
use crate::keys::{Keys, is_cuda_api};
use crate::{conditional, ffi, kernels};

type Parsed = Result<Declaration, Box<Broken>>;

const MISPLACED: &str =
    "#[cuda_api] goes on a function without a body, an extern block, a struct or an impl block";

/// Parses an attribute's arguments and its item into one result per function.
///
/// Any `#[cuda_api]` still on the item counts as further arguments, so a tool that reads source
/// files passes the whole item and no `args`.
pub fn parse(args: TokenStream, item: TokenStream) -> Vec<Parsed> {
    match syn::parse2::<ItemForeignMod>(item.clone()) {
        // No library exports kernels.
        Ok(block) if block.attrs.iter().any(declares_kernels) => Vec::new(),
        Ok(block) => parse_block(args, block),
        Err(error) if is_extern_block(&item) => vec![nameless(error)],
        Err(_) => match syn::parse2(item.clone()) {
            Ok(ForeignItem::Fn(function)) => parse_function(&args, function),
            _ => vec![not_a_declaration(item, MISPLACED)],
        },
    }
}

fn declares_kernels(attr: &Attribute) -> bool {
    let list = attr.meta.require_list();
    is_cuda_api(attr.path()) && list.is_ok_and(|list| kernels::is_requested(&list.tokens))
}

fn parse_function(args: &TokenStream, function: ForeignItemFn) -> Vec<Parsed> {
    let variants = with_keys(args, function);
    let declare = |(function, keys)| declare(function, keys, &Context::default());
    variants.into_iter().map(declare).collect()
}

fn parse_block(args: TokenStream, mut block: ItemForeignMod) -> Vec<Parsed> {
    let inherited = block_keys(args, &mut block.attrs);
    let mut parsed = Vec::new();
    let mut functions = Vec::new();
    for item in block.items {
        match item {
            ForeignItem::Fn(mut function) => {
                function.attrs.splice(0..0, block.attrs.iter().cloned());
                functions.extend(with_keys(&TokenStream::new(), function));
            }
            other => {
                let message = "only functions can be loaded: move this out of the block";
                parsed.push(not_a_declaration(other.into_token_stream(), message));
            }
        }
    }
    if functions.is_empty()
        && let Err(error) = inherited.unread.mistakes.clone().finish()
    {
        parsed.push(nameless(error));
    }

    let mut own_keys = functions.iter().map(|(_, keys)| keys);
    let context = Context {
        block: Some((block.unsafety.is_some(), block.abi)),
        some_name_lib: own_keys.clone().any(|keys| keys.lib.is_some()),
        some_name_status: own_keys.any(|keys| keys.status.is_some()),
    };
    // Each function repeats the block's mistakes, and the compiler prints identical errors once.
    let declare =
        |(function, keys): (_, Keys)| declare(function, keys.inherit(&inherited), &context);
    parsed.extend(functions.into_iter().map(declare));
    parsed
}

/// Reads the block's keys, and leaves in `attrs` what each of its functions inherits.
fn block_keys(args: TokenStream, attrs: &mut Vec<Attribute>) -> Keys {
    let mut keys = Keys::take(args, attrs);
    let link = attrs.iter().find(|attr| attr.path().is_ident("link")).cloned();
    attrs.retain(|attr| is_shared(attr) || attr.path().is_ident("deprecated"));
    for attr in attrs {
        attr.style = syn::AttrStyle::Outer;
    }
    if let Some(link) = link {
        let message = "remove #[link]: the library is found at run time, not linked";
        keys.unread.mistakes.add(Error::new_spanned(link, message));
    }
    if let Some(list) = keys.alternatives.take() {
        let message = "`alternatives` names one function's symbols: move it to that function";
        keys.unread.mistakes.add(Error::new(list.span, message));
    }
    keys
}

fn with_keys(args: &TokenStream, function: ForeignItemFn) -> Vec<(ForeignItemFn, Keys)> {
    let mut variants = Vec::new();
    conditional::split(function, &mut variants);
    let read = |mut function: ForeignItemFn| {
        let keys = Keys::take(args.clone(), &mut function.attrs);
        (function, keys)
    };
    variants.into_iter().map(read).collect()
}

fn declare(function: ForeignItemFn, keys: Keys, context: &Context) -> Parsed {
    let status = keys.status.clone().and_then(|status| status.0);
    declaration::check(&function, keys, context).map_err(|error| {
        let ForeignItemFn { attrs, vis, sig, .. } = function;
        let types = ffi::named_types(&sig).into_iter().chain(status).collect();
        Box::new(Broken { cfgs: cfgs(&attrs), name: Some((vis, sig.ident)), types, error })
    })
}

fn cfgs(attrs: &[Attribute]) -> Vec<Attribute> {
    let cfgs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    cfgs.cloned().collect()
}

fn nameless(error: Error) -> Parsed {
    Err(Box::new(Broken { cfgs: Vec::new(), name: None, types: Vec::new(), error }))
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_extern_block(item: &TokenStream) -> bool {
    let has = |word| item.clone().into_iter().any(|token| is_word(&token, word));
    has("extern") && !has("fn") && !has("crate")
}

/// Explains an item that is no declaration: a function with a body, or something else entirely.
fn not_a_declaration(item: TokenStream, otherwise: &str) -> Parsed {
    let head = |input: ParseStream<'_>| {
        let attrs = input.call(Attribute::parse_outer)?;
        Ok((attrs, input.parse::<Visibility>()?, input.parse::<TokenStream>()?))
    };
    let (attrs, vis, rest) = match head.parse2(item) {
        Ok(parts) => parts,
        Err(error) => return nameless(error),
    };
    let function = syn::parse2::<ItemFn>(rest.clone());
    let types = function.map(|function| ffi::named_types(&function.sig)).unwrap_or_default();
    let tokens = Vec::from_iter(rest);
    let ident: Option<Ident> = tokens.windows(2).find_map(|pair| match pair {
        [keyword, TokenTree::Ident(ident)] if is_word(keyword, "fn") => Some(ident.clone()),
        _ => None,
    });
    let error = match (&ident, tokens.last()) {
        (Some(_), Some(TokenTree::Group(body))) => {
            Error::new(body.span(), "the library supplies the body: replace this with `;`")
        }
        _ => Error::new(tokens.first().map_or_else(Span::call_site, TokenTree::span), otherwise),
    };
    let (cfgs, name) = (cfgs(&attrs), ident.map(|ident| (vis, ident)));
    Err(Box::new(Broken { cfgs, name, types, error }))
}
