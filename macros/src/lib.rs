//! `#[cuda_api]` and `#[cuda_callback]`. Use them through the `cuda-api` crate, which documents them.

mod callback;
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

#[expect(missing_docs, reason = "documented where `cuda-api` re-exports it")]
#[proc_macro_attribute]
pub fn cuda_callback(args: TokenStream, item: TokenStream) -> TokenStream {
    callback::expand(args.into(), item.into()).into()
}
