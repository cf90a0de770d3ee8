//! `__own`, which gives a new handle its destructor.

use cuda_api_syntax::owning::{Destructor, DestructorArgument, Waits, mentions};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::GenericParam;
use syn::spanned::Spanned;

use super::Expansion;
use crate::marshal::{local, tuple};
use crate::owning::tokens::{blaming, promised, rename};

impl Expansion<'_> {
    pub(super) fn own(&self) -> TokenStream {
        let Self { ty, private, given, .. } = self;
        let [parent, handle] = ["__parent", "__raw"].map(local);
        let references = match ty.parents.len() {
            2 => vec![quote!(#parent.0), quote!(#parent.1)],
            _ => vec![quote!(#parent)],
        };
        let kept = self.keep(&references);
        let body = match &ty.destructor {
            Some(destructor) => {
                let closure = self.closure(destructor, &parent);
                let lasting = self.lasting(&references);
                let waits = match ty.waits {
                    Waits::Never => quote!(Never),
                    Waits::ForStreams => quote!(ForStreams),
                    Waits::Unknown => quote!(Unknown),
                };
                let destroy = local("__destroy");
                quote! {
                    use #private as __rt;
                    #closure
                    unsafe { __rt::own::<Self, _>(#kept, || #lasting, #handle, __rt::Waits::#waits, #destroy) }
                }
            }
            None => quote!(unsafe { #private::Owned::borrowed(#kept, #handle) }),
        };
        let (given, raw, owned) = (tuple(given), &ty.raw, self.owned());
        quote! {
            #[inline]
            unsafe fn __own(#parent: #given, #handle: #raw) -> #owned { #body }
        }
    }

    /// The statements that evaluate the destructor's arguments, and define `__destroy`.
    fn closure(&self, destructor: &Destructor, parent: &Ident) -> TokenStream {
        let Destructor { function, arguments } = destructor;
        let raw = &self.ty.raw;
        let ([handle, destroy], mut before) =
            (["__raw", "__destroy"].map(local), TokenStream::new());
        let arguments = arguments.iter().enumerate().map(|(index, argument)| {
            let value = match argument {
                DestructorArgument::Handle => {
                    return quote_spanned!(blaming(function.span())=> __rt::destroyed(__raw));
                }
                DestructorArgument::Parent(expr) => quote_spanned!(expr.span()=> #expr.as_raw()),
                DestructorArgument::Other(expr) => quote!(#expr),
            };
            let name = format_ident!("__argument{index}", span = blaming(value.span()));
            let value = rename(value, "parent", parent);
            before.extend(quote!(let #name = #value;));
            quote!(#name)
        });
        let arguments = Vec::from_iter(arguments);
        let promise = self.ty.promise.unwrap_or_else(Span::call_site);
        let call = promised(promise, quote_spanned!(function.span()=> #function(#(#arguments),*)));
        quote! {
            #before
            let #destroy = move |#handle: &mut #raw| #call.map(::core::mem::drop);
        }
    }

    /// Clones of the parents that a release can hold for as long as it is put off.
    fn lasting(&self, references: &[TokenStream]) -> TokenStream {
        let private = &self.private;
        let generics =
            self.ty.item.generics.params.iter().filter_map(|parameter| match parameter {
                GenericParam::Lifetime(it) => Some(&it.lifetime.ident),
                GenericParam::Type(it) => Some(&it.ident),
                GenericParam::Const(_) => None,
            });
        let clones = self.ty.parents.iter().zip(references).filter_map(|(parent, reference)| {
            let ty = &parent.ty;
            let may_borrow = generics.clone().any(|name| mentions(ty.to_token_stream(), name));
            (parent.lifetime.is_none() && !may_borrow)
                .then(|| quote_spanned!(ty.span()=> <#ty as #private::Kept>::keep(#reference)))
        });
        tuple(&Vec::from_iter(clones))
    }
}
