//! The type that stands for a function, and the static that remembers its address.

use cuda_api_syntax::{Declaration, Gate, Library};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

/// A type with the function's name. Its field keeps the C signature where the FFI lint sees it.
pub(crate) fn expand(declaration: &Declaration, krate: &Path) -> TokenStream {
    let Declaration { shared_attrs, vis, abi, ident, .. } = declaration;
    let types = declaration.parameters.iter().map(|parameter| &parameter.ty);
    let output = declaration.output.as_ref().map(|ty| quote!(-> #ty));
    // The lint skips types that a macro wrote, so this one is spanned as the user's.
    let pointer = quote_spanned!(ident.span()=> unsafe extern #abi fn(#(#types),*) #output);
    let symbol = symbol(declaration, krate);
    let cfgs = shared_attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote! {
        #[doc(hidden)]
        #[repr(transparent)]
        #[deny(improper_ctypes_definitions)]
        #(#shared_attrs)*
        #[allow(non_camel_case_types, dead_code, clippy::type_complexity)]
        #vis struct #ident {
            #vis pointer: #pointer,
        }
        #(#cfgs)*
        unsafe impl #krate::Function for #ident {
            #[inline]
            fn symbol() -> &'static #krate::Symbol {
                static __SYMBOL: #krate::Symbol = #symbol;
                &__SYMBOL
            }
        }
    }
}

fn symbol(declaration: &Declaration, krate: &Path) -> TokenStream {
    let Declaration { symbol, alternatives, .. } = declaration;
    let library = match &declaration.library {
        Library::BuiltIn(library) => {
            let name = Ident::new(&library.name.to_uppercase(), Span::call_site());
            quote!(&#krate::libraries::#name)
        }
        Library::Custom(path) => quote_spanned!(path.span()=> &#path),
    };
    let mut tokens = quote!(#krate::Symbol::new(#library, #symbol));
    let number = Literal::u16_unsuffixed;
    if let Some((major, minor)) = declaration.min_version.map(|min| min.first()) {
        let (major, minor) = (number(major), number(minor));
        tokens.extend(quote!(.since(#major, #minor)));
    }
    if let Some(max) = declaration.max_version {
        let major = number(max.major);
        tokens.extend(match max.minor.map(number) {
            Some(minor) => quote!(.until(#major, #minor)),
            None => quote!(.until_major(#major)),
        });
    }
    match declaration.gate {
        Some(Gate::Strict) => tokens.extend(quote!(.strict())),
        Some(Gate::Advisory) => tokens.extend(quote!(.advisory())),
        Some(Gate::Normal) | None => {}
    }
    if !alternatives.is_empty() {
        tokens.extend(quote!(.or(&[#(#alternatives),*])));
    }
    tokens
}
