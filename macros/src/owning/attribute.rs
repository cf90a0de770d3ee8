//! A typed attribute, and the methods that take it.

use cuda_api_syntax::owning::{AttributeConst, Invocation};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{ImplItemConst, Path, PathArguments, Type, Visibility, parse_quote};

use super::allowances;
use super::call::{Scope, Statements, variable};
use crate::marshal::local;

pub(super) fn expand(constant: &AttributeConst, krate: &Path) -> TokenStream {
    let ImplItemConst { attrs, vis, ident, .. } = &constant.item;
    let ([this, value], ty) = (["__this", "__attribute"].map(local), &constant.value);
    let get = constant.get.iter().map(|get| {
        let call = access(constant, get, [&this, &value], false, krate);
        quote!(|#this| { let mut #value = #krate::__private::start::<#ty>(); #call #krate::__private::Ok(#value) })
    });
    let set = constant.set.iter().map(|set| {
        let call = access(constant, set, [&this, &value], true, krate);
        quote!(|#this, mut #value| { #call #krate::__private::Ok(()) })
    });
    let (full_type, allowances) = (with_access(constant, krate), allowances());
    quote! {
        #(#attrs)*
        #allowances
        #vis const #ident: #full_type = <#full_type>::UNSUPPORTED #(.with_get(#get))* #(.with_set(#set))*;
    }
}

fn access(
    constant: &AttributeConst,
    invocation: &Invocation,
    [this, value]: [&Ident; 2],
    is_setter: bool,
    krate: &Path,
) -> TokenStream {
    let (ty, call) = (&constant.value, variable());
    let scope = Scope {
        krate,
        promise: constant.promise,
        owner: Some(quote!(#this)),
        receiver: Some(quote!(#this)),
        stand_in: Some(this.clone()),
        stream: None,
        exclusive: Vec::new(),
        retry: None,
        synchronizes: false,
        value: quote!(#krate::__private::carry::<#is_setter, #ty, _>(&mut #value)),
    };
    let Statements { tokens, outputs, .. } = scope.call(invocation);
    let written = outputs.iter().map(|output| output.name());
    quote!(#tokens #(#krate::__private::check_size::<#ty>(#call, #written)?;)*)
}

/// The constant's type, which says whether it lacks `get` or `set`.
fn with_access(constant: &AttributeConst, krate: &Path) -> Type {
    let mut ty = constant.item.ty.clone();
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
pub(super) fn accessors(constants: &[&AttributeConst], krate: &Path) -> TokenStream {
    let visibility = |has: fn(&AttributeConst) -> bool| {
        let all = constants.iter().filter(|it| has(it)).map(|it| &it.item.vis);
        all.max_by_key(|vis| match vis {
            Visibility::Public(_) => 3,
            Visibility::Restricted(restricted) => 1 + u8::from(restricted.path.is_ident("crate")),
            Visibility::Inherited => 0,
        })
    };
    let get = visibility(|it| it.get.is_some()).into_iter();
    let set = visibility(|it| it.set.is_some()).into_iter();
    quote! {
        #(
            /// The value of one of this type's attributes.
            #[inline]
            #get fn get<V>(&self, attribute: #krate::Attribute<Self, V, impl #krate::handle::Readable>) -> #krate::Result<V> {
                attribute.get(self)
            }
        )*
        #(
            /// Changes one of this type's attributes.
            #[inline]
            #set fn set<V>(&self, attribute: #krate::Attribute<Self, V, impl #krate::handle::Writable>, value: V) -> #krate::Result<()> {
                attribute.set(self, value)
            }
        )*
    }
}
