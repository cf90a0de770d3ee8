//! A struct that holds a handle.

mod conversions;
mod destructor;
mod traits;

use cuda_api_syntax::owning::{HandleType, ParentType};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ItemStruct, Path};

use crate::marshal::tuple;

struct Expansion<'a> {
    ty: &'a HandleType,
    krate: &'a Path,
    private: TokenStream,
    /// `Name<'a>`
    this: TokenStream,
    /// The types that the parents are given as.
    given: Vec<TokenStream>,
}

pub(super) fn expand(ty: &HandleType, krate: &Path) -> TokenStream {
    let ItemStruct { attrs, vis, struct_token, ident, generics, .. } = &ty.item;
    let (_, arguments, where_clause) = generics.split_for_impl();
    let given = ty.parents.iter().map(|ParentType { ty, lifetime }| quote!(&#lifetime #ty));
    let expansion = Expansion {
        ty,
        krate,
        private: quote!(#krate::__private),
        this: quote!(#ident #arguments),
        given: given.collect(),
    };
    let (owned, fields) = (expansion.owned(), ty.fields.iter().map(|own| &own.field));
    let (conversions, traits) = (expansion.conversions(), expansion.traits());
    let conversions = expansion.implement(None, conversions);
    quote! {
        #(#attrs)*
        #vis #struct_token #ident #generics #where_clause {
            handle: #owned,
            #(#fields,)*
        }
        #[allow(dead_code, clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)]
        #conversions
        #traits
    }
}

impl Expansion<'_> {
    fn wants(&self, item: &str) -> bool {
        !self.ty.without.iter().any(|without| without == item)
    }

    fn implement(&self, name: Option<TokenStream>, items: TokenStream) -> TokenStream {
        let (this, name) = (&self.this, name.into_iter());
        let (generics, _, where_clause) = self.ty.item.generics.split_for_impl();
        quote!(impl #generics #(#name for)* #this #where_clause { #items })
    }

    fn parent(&self) -> TokenStream {
        let krate = self.krate;
        tuple(&Vec::from_iter(self.ty.parents.iter().map(|parent| match parent {
            ParentType { ty, lifetime: Some(lifetime) } => {
                quote!(#krate::handle::Lent<#lifetime, #ty>)
            }
            ParentType { ty, .. } => quote!(#ty),
        })))
    }

    fn threads(&self) -> TokenStream {
        let (private, HandleType { is_send, is_sync, .. }) = (&self.private, self.ty);
        quote!(#private::Threads<#is_send, #is_sync>)
    }

    fn owned(&self) -> TokenStream {
        let (krate, raw, parent, threads) =
            (self.krate, &self.ty.raw, self.parent(), self.threads());
        quote!(#krate::handle::Owned<#raw, #parent, #threads>)
    }

    /// The own fields of a new value: defaults, or else variables of their names.
    fn fields(&self) -> TokenStream {
        let fields = self.ty.fields.iter().map(|own| {
            let (name, default) = (&own.field.ident, own.default.iter());
            quote!(#name #(: #default)*)
        });
        quote!(#(#fields),*)
    }

    /// What the handle keeps of the parents that `references` point to.
    fn keep(&self, references: &[impl ToTokens]) -> TokenStream {
        let private = &self.private;
        let kept = self.ty.parents.iter().zip(references).map(|(parent, reference)| match parent {
            ParentType { lifetime: Some(_), .. } => quote!(#private::Lent(#reference)),
            ParentType { ty, .. } => {
                quote_spanned!(ty.span()=> <#ty as #private::Kept>::keep(#reference))
            }
        });
        tuple(&Vec::from_iter(kept))
    }
}
