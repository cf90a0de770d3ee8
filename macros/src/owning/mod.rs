//! The expansion of a struct that holds a handle, and of its `impl` block.

mod attribute;
mod call;
mod handle;
mod method;
mod tokens;

use cuda_api_syntax::owning::{Form, Member, Methods};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{ImplItem, Path};

pub(crate) fn expand(form: Form, usual_crate: &Path) -> TokenStream {
    match form {
        Form::Handle(ty) => handle::expand(&ty, ty.krate.as_ref().unwrap_or(usual_crate)),
        Form::Methods(methods) => block(*methods, usual_crate),
    }
}

fn block(Methods { mut item, members, krate }: Methods, usual_crate: &Path) -> TokenStream {
    let krate = krate.as_ref().unwrap_or(usual_crate);
    let items = members.iter().map(|member| match member {
        Member::Method(method) => method::expand(method, krate),
        Member::Attribute(constant) => attribute::expand(constant, krate),
        Member::Other(item) => item.to_token_stream(),
    });
    let constants = members.iter().filter_map(|member| match member {
        Member::Attribute(constant) => Some(&**constant),
        _ => None,
    });
    let accessors = attribute::accessors(&Vec::from_iter(constants), &item.generics, krate);
    item.items = vec![ImplItem::Verbatim(quote!(#(#items)* #accessors))];
    item.into_token_stream()
}
