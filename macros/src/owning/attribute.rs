//! A typed attribute, and the methods that take it.

use cuda_api_syntax::owning::{AttributeConst, Invocation, mentions};
use cuda_api_syntax::ungroup;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Generics, ImplItemConst, Path, PathArguments, Type, Visibility, parse_quote};

use super::call::{Output, Scope, Statements, variable};
use super::tokens::{allowances, body};
use crate::marshal::local;

pub(super) fn expand(constant: &AttributeConst, krate: &Path) -> TokenStream {
    let ImplItemConst { attrs, vis, ident, ty, .. } = &constant.item;
    let Some(value_type) = &constant.value else {
        return quote!(#(#attrs)* #[allow(warnings)] #vis const #ident: #ty = ::core::panic!(););
    };
    let [this, value] = ["__this", "__attribute"].map(local);
    let get = constant.get.iter().map(|get| {
        let call = access(get, value_type, &this, false, krate);
        let start = quote!(let mut #value = __rt::start::<#value_type>(););
        let body = body(constant.promise, krate, quote!(#start #call __rt::Ok(#value)));
        quote!(|#this| #body)
    });
    let set = constant.set.iter().map(|set| {
        let call = access(set, value_type, &this, true, krate);
        let body = body(constant.promise, krate, quote!(#call __rt::Ok(())));
        quote!(|#this, mut #value| #body)
    });
    let (full_type, allowances) = (with_access(constant, krate), allowances());
    quote! {
        #(#attrs)*
        #allowances
        #vis const #ident: #full_type = <#full_type>::UNSUPPORTED #(.with_get(#get))* #(.with_set(#set))*;
    }
}

fn access(
    invocation: &Invocation,
    ty: &Type,
    this: &Ident,
    is_setter: bool,
    krate: &Path,
) -> TokenStream {
    let call = variable();
    let scope = Scope {
        krate,
        owners: vec![quote!(#this)],
        receiver: Some(quote!(#this)),
        stand_in: Some(this.clone()),
        stream: None,
        borrows: Vec::new(),
        retry: None,
        synchronizes: false,
        is_setter,
    };
    let Statements { tokens, outputs } = scope.call(invocation);
    let written = outputs.iter().map(Output::name);
    quote!(#tokens #(__rt::check_size::<#ty>(#call, #written)?;)*)
}

/// The constant's type, which says whether it lacks `get` or `set`.
fn with_access(constant: &AttributeConst, krate: &Path) -> Type {
    let mut ty = ungroup(&constant.item.ty).clone();
    if let Type::Path(path) = &mut ty
        && let Some(last) = path.path.segments.last_mut()
        && let PathArguments::AngleBracketed(list) = &mut last.arguments
        && list.args.len() == 2
    {
        match (&constant.get, &constant.set) {
            (Some(_), None) => list.args.push(parse_quote!(#krate::handle::ReadOnly)),
            (None, Some(_)) => list.args.push(parse_quote!(#krate::handle::WriteOnly)),
            _ => {}
        }
    }
    ty
}

/// `get` and `set`, each as visible as the most visible attribute that has it.
pub(super) fn accessors(
    constants: &[&AttributeConst],
    generics: &Generics,
    krate: &Path,
) -> TokenStream {
    // Both are always there, so that the error can say what is wrong with an attribute.
    let visibility = |has: fn(&AttributeConst) -> bool| {
        let rank = |constant: &&&AttributeConst| match &constant.item.vis {
            Visibility::Public(_) => 3,
            Visibility::Restricted(restricted) => 1 + u8::from(restricted.path.is_ident("crate")),
            Visibility::Inherited => 0,
        };
        constants.iter().max_by_key(|it| (has(it), rank(it))).map(|it| &it.item.vis).into_iter()
    };
    let (get, set) = (visibility(|it| it.get.is_some()), visibility(|it| it.set.is_some()));
    let [usual, spare] = ["V", "__V"].map(|name| Ident::new(name, Span::call_site()));
    let ty = if mentions(generics.to_token_stream(), &usual) { spare } else { usual };
    let [attribute, value] = ["attribute", "value"].map(local);
    quote! {
        #(
            /// The value of one of this type's attributes.
            #[allow(dead_code)]
            #[inline]
            #get fn get<#ty>(&self, #attribute: #krate::Attribute<Self, #ty, impl #krate::handle::Readable>) -> #krate::Result<#ty> {
                #attribute.get(self)
            }
        )*
        #(
            /// Changes one of this type's attributes.
            #[allow(dead_code)]
            #[inline]
            #set fn set<#ty>(&self, #attribute: #krate::Attribute<Self, #ty, impl #krate::handle::Writable>, #value: #ty) -> #krate::Result<()> {
                #attribute.set(self, #value)
            }
        )*
    }
}
