//! What stands in for a declaration with a mistake in it.

use cuda_api_syntax::Broken;
use proc_macro2::TokenStream;
use quote::quote;

/// Reports the mistake, and defines the function's name with the error as its type. The compiler
/// accepts any use of such a name in silence, so callers add no errors of their own. It prints
/// the repeated error once.
pub(crate) fn expand(broken: Broken) -> TokenStream {
    let Broken { cfgs, name, types, error } = broken;
    let mut errors = error.into_iter().map(syn::Error::into_compile_error);
    let mut tokens = TokenStream::new();
    if let Some((vis, ident)) = name {
        let first = errors.next();
        tokens.extend(quote! {
            #(#cfgs)*
            #[allow(warnings)]
            #vis type #ident = [(); #first];
            #(#cfgs)*
            #[allow(warnings)]
            #vis const #ident: #ident = { #(let _: *const #types;)* #first };
        });
    }
    tokens.extend(errors.map(|error| quote!(#(#cfgs)* #error)));
    tokens
}
