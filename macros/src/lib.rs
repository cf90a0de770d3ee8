//! `#[cuda_api]` and `#[cuda_callback]`. Use them through the `cuda-api` crate, which documents them.

mod callback;
mod docs;
mod expand;
mod fallback;
mod handle;
mod instrument;
mod kernels;
mod marshal;
mod owning;
mod wrapper;

use proc_macro::TokenStream;

use crate::wrapper::Form;

#[expect(missing_docs, reason = "documented where `cuda-api` re-exports it")]
#[proc_macro_attribute]
pub fn cuda_api(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::all(args.into(), item.into(), Form::Plain).into()
}

// A second macro and not a feature of this crate: Cargo may build `cuda-api` twice with different
// features, for a build script and for the program, and this crate only once.
#[expect(missing_docs, reason = "documented where `cuda-api` re-exports it")]
#[proc_macro_attribute]
pub fn cuda_api_instrumented(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::all(args.into(), item.into(), Form::Instrumented).into()
}

#[expect(missing_docs, reason = "documented where `cuda-api` re-exports it")]
#[proc_macro_attribute]
pub fn cuda_callback(args: TokenStream, item: TokenStream) -> TokenStream {
    callback::expand(args.into(), item.into()).into()
}
