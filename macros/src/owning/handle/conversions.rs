//! The methods that lead to and from the raw handle.

use proc_macro2::TokenStream;
use quote::quote;

use super::Expansion;
use crate::marshal::{local, tuple};

impl Expansion<'_> {
    pub(super) fn conversions(&self) -> TokenStream {
        let Self { ty, private, given, .. } = self;
        // The struct's own fields become parameters too, and may have these names.
        let handle = local("raw");
        let names = match ty.parents.len() {
            1 => vec![local("parent")],
            count => Vec::from_iter((0..count).map(|index| local(&format!("parent_{index}")))),
        };
        let (vis, raw) = (&ty.item.vis, &ty.raw);
        let required = ty.fields.iter().filter(|own| own.default.is_none()).map(|own| {
            let (name, ty) = (&own.field.ident, &own.field.ty);
            quote!(#name: #ty)
        });
        let inputs = quote!(#(#names: #given,)* #handle: #raw, #(#required),*);
        let parents = tuple(&Vec::from_iter(names.iter().map(|name| quote!(#name))));
        let fields = self.fields();
        let belongs = match names.as_slice() {
            [] => "",
            [_] => ", belong to `parent`",
            _ => ", belong to its parents",
        };
        let unused = if ty.is_sync { "" } else { " Nothing else may use it meanwhile." };

        let mut items = self.own();
        if self.wants("as_raw") {
            items.extend(quote! {
                /// The handle, for the C API.
                #[inline]
                #vis fn as_raw(&self) -> #raw { self.handle.raw() }
            });
        }
        if self.wants("into_raw") && ty.destructor.is_some() {
            items.extend(self.giving_up());
        }
        if self.wants("from_raw") && ty.destructor.is_some() {
            let safety =
                format!(" `raw` must be live{belongs}, and be destroyed by nothing else.{unused}");
            items.extend(quote! {
                /// Adopts a handle, which will be destroyed on drop.
                ///
                /// # Safety
                #[doc = #safety]
                #[inline]
                #vis unsafe fn from_raw(#inputs) -> Self {
                    Self { handle: unsafe { Self::__own(#parents, #handle) }, #fields }
                }
            });
        }
        if self.wants("borrow_raw") {
            let safety = format!(
                " `raw` must be live{belongs}, and stay so until the result is dropped and all that was made from it is destroyed.{unused}"
            );
            let parents = self.keep(&names);
            items.extend(quote! {
                /// Uses a handle that something else owns. It is not destroyed on drop.
                ///
                /// # Safety
                #[doc = #safety]
                #[inline]
                #vis unsafe fn borrow_raw(#inputs) -> Self {
                    Self { handle: unsafe { #private::Owned::borrowed(#parents, #handle) }, #fields }
                }
            });
        }
        items
    }

    fn giving_up(&self) -> TokenStream {
        let (private, vis, raw) = (&self.private, &self.ty.item.vis, &self.ty.raw);
        if !self.ty.is_shared {
            return quote! {
                /// Gives up the handle without destroying it. It lasts only as long as what it lives in.
                #[inline]
                #vis fn into_raw(self) -> #raw { self.handle.give_up() }
            };
        }
        quote! {
            /// Gives up the handle without destroying it. It lasts only as long as what it lives in.
            ///
            /// # Errors
            /// Gives `self` back if a clone or a child still has the handle.
            #[inline]
            #vis fn into_raw(self) -> ::core::result::Result<#raw, Self> {
                if self.handle.is_last() { #private::Ok(self.handle.give_up()) } else { #private::Err(self) }
            }
        }
    }
}
