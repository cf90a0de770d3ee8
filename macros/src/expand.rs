//! From an attribute and its item to the items of each declaration.

use proc_macro2::TokenStream;
use syn::{Path, parse_quote};

use crate::wrapper::Form;
use crate::{fallback, handle, instrument, kernels, owning, wrapper};

pub(crate) fn all(args: TokenStream, item: TokenStream, form: Form) -> TokenStream {
    // A path and not a token stream, since splicing in a stream costs calls into the compiler.
    let usual_crate: Path = parse_quote!(::cuda_api);
    if cuda_api_syntax::kernels::is_requested(&args) {
        let (block, mistakes) = cuda_api_syntax::kernels::parse(args, item);
        let tokens = block.map(|block| kernels::expand(&block, &usual_crate));
        return tokens
            .into_iter()
            .chain(mistakes.err().map(syn::Error::into_compile_error))
            .collect();
    }
    if let Some((form, mistakes)) = cuda_api_syntax::owning::parse(&args, &item) {
        let mut tokens = owning::expand(form, &usual_crate);
        tokens.extend(mistakes.err().map(syn::Error::into_compile_error));
        return tokens;
    }
    let mut tokens = TokenStream::new();
    for parsed in cuda_api_syntax::parse(args, item) {
        match parsed {
            Ok(declaration) => {
                let krate = declaration.krate.as_ref().unwrap_or(&usual_crate);
                tokens.extend(handle::expand(&declaration, krate));
                tokens.extend(wrapper::expand(&declaration, krate, form));
                if form == Form::Instrumented {
                    tokens.extend(instrument::installers(&declaration, krate));
                }
            }
            Err(broken) => tokens.extend(fallback::expand(*broken)),
        }
    }
    tokens
}
