//! The `#[cuda_api]` attribute. Use it through the `cuda-api` crate, which documents it.

mod docs;
mod expand;
mod fallback;
mod marshal;

use proc_macro::TokenStream;

#[expect(missing_docs, reason = "documented where `cuda-api` re-exports it")]
#[proc_macro_attribute]
pub fn cuda_api(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::all(args.into(), item.into()).into()
}
