//! A struct that holds a handle, with its conversions and its traits.

use cuda_api_syntax::owning::{Destructor, HandleType, ParentType, Waits};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ItemStruct, Path};

use super::promised;
use crate::marshal::{local, tuple};

struct Expansion<'a> {
    ty: &'a HandleType,
    krate: &'a Path,
    private: TokenStream,
    /// `Name<'a>`
    this: TokenStream,
    /// The parents' names, and the types that they are given as.
    names: Vec<Ident>,
    given: Vec<TokenStream>,
}

pub(super) fn expand(ty: &HandleType, krate: &Path) -> TokenStream {
    let ItemStruct { attrs, vis, struct_token, ident, generics, .. } = &ty.item;
    let (_, arguments, where_clause) = generics.split_for_impl();
    let names = match ty.parents.len() {
        1 => vec![format_ident!("parent")],
        count => Vec::from_iter((0..count).map(|index| format_ident!("parent_{index}"))),
    };
    let given = ty.parents.iter().map(|ParentType { ty, lifetime }| quote!(&#lifetime #ty));
    let expansion = Expansion {
        ty,
        krate,
        private: quote!(#krate::__private),
        this: quote!(#ident #arguments),
        names,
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

    /// `__own`, which constructors call too, and the methods that lead to and from the raw handle.
    fn conversions(&self) -> TokenStream {
        let Self { ty, private, names, given, .. } = self;
        let (vis, raw, owned) = (&ty.item.vis, &ty.raw, self.owned());
        let required = ty.fields.iter().filter(|own| own.default.is_none()).map(|own| {
            let (name, ty) = (&own.field.ident, &own.field.ty);
            quote!(#name: #ty)
        });
        let inputs = quote!(#(#names: #given,)* raw: #raw, #(#required),*);
        let parents = tuple(&Vec::from_iter(names.iter().map(|name| quote!(#name))));
        let (given, fields) = (tuple(given), self.fields());
        let belongs = match names.as_slice() {
            [] => "",
            [_] => ", belong to `parent`",
            _ => ", belong to its parents",
        };
        let unused = if ty.is_sync { "" } else { " Nothing else may use it meanwhile." };

        let own = self.own();
        let mut items = quote! {
            #[inline]
            unsafe fn __own(parent: #given, raw: #raw) -> #owned { #own }
        };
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
                    Self { handle: unsafe { Self::__own(#parents, raw) }, #fields }
                }
            });
        }
        if self.wants("borrow_raw") {
            let safety = format!(
                " `raw` must be live{belongs}, and stay so while the result or anything made from it exists.{unused}"
            );
            let parents = self.keep(&Vec::from_iter(names.iter().map(|name| quote!(#name))));
            items.extend(quote! {
                /// Uses a handle that something else owns. It is not destroyed on drop.
                ///
                /// # Safety
                #[doc = #safety]
                #[inline]
                #vis unsafe fn borrow_raw(#inputs) -> Self {
                    Self { handle: unsafe { #private::Owned::borrowed(#parents, raw) }, #fields }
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

    /// The own fields of a new value: defaults, or else variables of their names.
    fn fields(&self) -> TokenStream {
        let fields = self.ty.fields.iter().map(|own| {
            let (name, default) = (&own.field.ident, own.default.iter());
            quote!(#name #(: #default)*)
        });
        quote!(#(#fields),*)
    }

    /// What the handle keeps of the parents that `references` point to.
    fn keep(&self, references: &[TokenStream]) -> TokenStream {
        let private = &self.private;
        let kept = self.ty.parents.iter().zip(references).map(|(parent, reference)| match parent {
            ParentType { lifetime: Some(_), .. } => quote!(#private::Lent(#reference)),
            ParentType { ty, .. } => quote!(<#ty as #private::Kept>::keep(#reference)),
        });
        tuple(&Vec::from_iter(kept))
    }

    /// The body of `__own`.
    fn own(&self) -> TokenStream {
        let (private, promise) = (&self.private, self.ty.promise.unwrap_or_else(Span::call_site));
        let parents = match self.ty.parents.len() {
            2 => self.keep(&[quote!(parent.0), quote!(parent.1)]),
            _ => self.keep(&[quote!(parent)]),
        };
        let Some(Destructor { function, arguments }) = &self.ty.destructor else {
            return quote!(unsafe { #private::Owned::borrowed(#parents, raw) });
        };
        let (handle, mut before) = (local("__raw"), TokenStream::new());
        let arguments = arguments.iter().enumerate().map(|(index, argument)| {
            let Some(argument) = argument else {
                return quote_spanned!(function.span()=> #private::destroyed(#handle));
            };
            let (name, value) = (local(&format!("__argument{index}")), extra_argument(argument));
            before.extend(quote!(let #name = #value;));
            quote!(#name)
        });
        let arguments = Vec::from_iter(arguments);
        let call = promised(promise, quote_spanned!(function.span()=> #function(#(#arguments),*)));
        let waits = match self.ty.waits {
            Waits::Never => quote!(Never),
            Waits::ForStreams => quote!(ForStreams),
            Waits::Unknown => quote!(Unknown),
        };
        let destroy = local("__destroy");
        let new = quote_spanned!(promise=> #private::Owned::new);
        quote! {
            #before
            let #destroy = move |#handle: &mut _| #call.map(::core::mem::drop);
            unsafe { #new(#parents, raw, #private::Waits::#waits, #destroy) }
        }
    }

    fn traits(&self) -> TokenStream {
        let Self { ty, krate, private, this, .. } = self;
        let (raw, parent, threads, owned) = (&ty.raw, self.parent(), self.threads(), self.owned());
        let (generics, _, where_clause) = ty.item.generics.split_for_impl();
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
            let output = self.implement(Some(quote!(#krate::handle::Output<#raw, #given>)), quote! {
                #[inline]
                unsafe fn convert(raw: #raw, parent: #given, _: #private::Call<'_>) -> #krate::Result<Self> {
                    #private::Ok(Self { handle: unsafe { Self::__own(parent, raw) }, #fields })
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
                    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                        f.debug_tuple(#name).field(&self.handle.raw()).finish()
                    }
                },
            ));
        }
        tokens
    }

    fn sharing(&self) -> TokenStream {
        let private = &self.private;
        if !self.ty.is_shared {
            let unique = self.implement(Some(quote!(#private::Unique)), TokenStream::new());
            return quote!(unsafe #unique);
        }
        let fields = self.ty.fields.iter().map(|own| {
            let name = &own.field.ident;
            quote_spanned!(own.field.ty.span()=> #name: ::core::clone::Clone::clone(&self.#name))
        });
        self.implement(
            Some(quote!(::core::clone::Clone)),
            quote! {
                #[inline]
                fn clone(&self) -> Self {
                    Self { handle: unsafe { self.handle.share() }, #(#fields),* }
                }
            },
        )
    }
}

/// A destructor's further argument, in which a parent stands for its raw handle.
fn extra_argument(argument: &Expr) -> TokenStream {
    let is_parent = |expr: &Expr| matches!(expr, Expr::Path(path) if path.path.is_ident("parent"));
    let value = super::call::rename(quote!(#argument), "parent", &format_ident!("parent"));
    match argument {
        Expr::Field(field)
            if is_parent(&field.base) && matches!(field.member, syn::Member::Unnamed(_)) =>
        {
            quote!(#value.as_raw())
        }
        _ if is_parent(argument) => quote!(#value.as_raw()),
        _ => value,
    }
}
