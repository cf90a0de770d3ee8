//! The traits of a struct that holds a handle.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;
use syn::spanned::Spanned;

use super::Expansion;
use crate::marshal::{local, tuple};
use crate::owning::tokens::relocate;

impl Expansion<'_> {
    pub(super) fn traits(&self) -> TokenStream {
        let Self { ty, krate, private, this, .. } = self;
        let (raw, parent, threads, owned) = (&ty.raw, self.parent(), self.threads(), self.owned());
        let (generics, _, where_clause) = ty.item.generics.split_for_impl();
        // This is where a promise that the parent cannot keep is reported.
        let threads = relocate(threads, ty.promise.unwrap_or_else(Span::call_site));
        let items = quote! {
            type Raw = #raw;
            type Parent = #parent;
            type __Threads = #threads;
            #[inline]
            fn __owned(&self) -> &#owned { &self.handle }
        };
        // A destructor's own `unsafe` block is the user's already.
        let promise = ty.promise.filter(|_| ty.destructor.is_none());
        let mut tokens = quote_spanned! {promise.unwrap_or_else(Span::call_site)=>
            #[allow(clippy::undocumented_unsafe_blocks)]
            unsafe impl #generics #krate::handle::Handle for #this #where_clause { #items }
        };
        tokens.extend(self.sharing());
        if self.wants("Argument") {
            for reference in [quote!(&), quote!(&mut)] {
                tokens.extend(quote! {
                    #[diagnostic::do_not_recommend]
                    unsafe impl #generics #krate::handle::Argument<#raw> for #reference #this #where_clause {
                        #[inline]
                        fn pass(self, _: #private::Call<'_>) -> #krate::Result<(#raw, impl ::core::marker::Sized)> {
                            #private::Ok((self.handle.raw(), ()))
                        }
                    }
                });
            }
        }
        if ty.fields.iter().all(|own| own.default.is_some()) {
            let (given, fields) = (tuple(&self.given), self.fields());
            let [handle, parent, call] = ["__raw", "__parent", "__call"].map(local);
            let output = self.implement(Some(quote!(#krate::handle::Output<#raw, #given>)), quote! {
                #[inline]
                unsafe fn convert(#handle: #raw, #parent: #given, #call: #private::Call<'_>) -> #krate::Result<Self> {
                    #private::Ok(Self { handle: #call.receive(unsafe { Self::__own(#parent, #handle) }), #fields })
                }
            });
            tokens.extend(quote!(#[diagnostic::do_not_recommend] #output));
        }
        if self.wants("Debug") {
            let name = ty.item.ident.to_string();
            tokens.extend(self.implement(
                Some(quote!(::core::fmt::Debug)),
                quote! {
                    #[inline]
                    fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                        __f.debug_tuple(#name).field(&self.handle.raw()).finish()
                    }
                },
            ));
        }
        tokens
    }

    fn sharing(&self) -> TokenStream {
        let private = &self.private;
        if !self.ty.is_shared {
            let destroys = self.ty.destructor.is_some();
            let items = quote!(const __DESTROYS: ::core::primitive::bool = #destroys;);
            let unique = self.implement(Some(quote!(#private::Unique)), items);
            return quote!(#[diagnostic::do_not_recommend] unsafe #unique);
        }
        let fields = self.ty.fields.iter().map(|own| {
            let (name, ty) = (&own.field.ident, &own.field.ty);
            let field = quote!(&self.#name);
            quote_spanned!(ty.span()=> #name: <#ty as ::core::clone::Clone>::clone(#field))
        });
        let (krate, count) = (self.krate, self.ty.parents.len());
        let references = self.ty.parents.iter().enumerate().map(|(index, parent)| {
            let half = (count == 2).then(|| Index::from(index)).into_iter();
            let kept = quote!((*#krate::handle::Handle::parent(self))#(.#half)*);
            if parent.lifetime.is_some() { quote!(#kept.0) } else { quote!(&#kept) }
        });
        let parent = self.keep(&Vec::from_iter(references));
        self.implement(
            Some(quote!(::core::clone::Clone)),
            quote! {
                #[inline]
                fn clone(&self) -> Self {
                    Self { handle: unsafe { self.handle.share(#parent) }, #(#fields),* }
                }
            },
        )
    }
}
