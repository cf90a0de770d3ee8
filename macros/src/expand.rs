//! From an attribute and its item to the items of each declaration.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::{fallback, handle, instrument, wrapper};

/// Which expansion `cuda-api` has chosen by its features.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    /// With the hooks for tracing and for test doubles.
    Instrumented,
}

pub(crate) fn all(args: TokenStream, item: TokenStream, form: Form) -> TokenStream {
    let mut tokens = TokenStream::new();
    for parsed in cuda_api_syntax::parse(args, item) {
        match parsed {
            Ok(declaration) => {
                let krate = match &declaration.krate {
                    Some(path) => path.to_token_stream(),
                    None => quote!(::cuda_api),
                };
                tokens.extend(handle::expand(&declaration, &krate));
                tokens.extend(wrapper::expand(&declaration, &krate, form));
                if form == Form::Instrumented {
                    tokens.extend(instrument::installers(&declaration, &krate));
                }
            }
            Err(broken) => tokens.extend(fallback::expand(*broken)),
        }
    }
    tokens
}
