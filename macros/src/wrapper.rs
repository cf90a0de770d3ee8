//! The function that callers see.

use cuda_api_syntax::{Declaration, Returned};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::marshal::{Marshal, local, tuple};
use crate::{docs, instrument};

/// Which expansion `cuda-api` has chosen by its features.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Plain,
    /// With the hooks for tracing and for test doubles.
    Instrumented,
}

pub(crate) fn expand(declaration: &Declaration, krate: &Path, form: Form) -> TokenStream {
    let Declaration { shared_attrs, attrs, vis, ident, .. } = declaration;
    let availability = docs::availability(declaration);
    let paragraph = (!attrs.is_empty()).then(|| quote!(#[doc = ""]));
    let unsafety = (!declaration.is_safe).then(|| quote!(unsafe));
    let marshal = Marshal::new(declaration, krate);
    let Marshal { inputs, before, arguments, .. } = &marshal;
    let (function, refusal) = (local("__function"), local("__refusal"));
    let (resolve, call) = match form {
        Form::Plain => (
            quote!(#krate::__private::resolve::<#ident>()),
            quote!(unsafe { (#function.pointer)(#(#arguments),*) }),
        ),
        Form::Instrumented => instrument::call(declaration, &marshal, krate),
    };
    let (output, judged) = judge(declaration, &marshal, krate, call);
    // Every mention of the status has its span, so a type that is none gives one error. A `crate`
    // path keeps its own, which `$crate` needs.
    let result = match (&declaration.status, &declaration.krate) {
        (Some(status), None) => quote_spanned!(status.span()=> ::cuda_api::Result<#output>),
        _ => quote!(#krate::Result<#output>),
    };
    // With `?` in place of this `match`, a wrapper takes three times as long to compile.
    quote! {
        #(#attrs)*
        #paragraph
        #[doc = #availability]
        #(#shared_attrs)*
        #[allow(non_snake_case, clippy::all, clippy::pedantic)]
        #[inline]
        #vis #unsafety fn #ident(#(#inputs),*) -> #result {
            #before
            match #resolve {
                #krate::__private::Ok(#function) => { #judged }
                #krate::__private::Err(#refusal) => #refusal.into_result(),
            }
        }
    }
}

/// The wrapper's success type, and the statements that make `call` and turn it into a result.
fn judge(
    declaration: &Declaration,
    marshal: &Marshal,
    krate: &Path,
    mut call: TokenStream,
) -> (TokenStream, TokenStream) {
    let (Declaration { ident, accept, .. }, Marshal { symbol, .. }) = (declaration, marshal);
    let value = local("__value");
    let (mut types, mut values) = (marshal.output_types.clone(), marshal.outputs.clone());

    if declaration.returns == Some(Returned::Never) {
        let body = quote!(#call; #krate::__private::returned(#symbol));
        return (quote!(::core::convert::Infallible), body);
    }
    let Some(status) = &declaration.status else {
        let statement = match &declaration.output {
            None => quote!(#call;),
            Some(ty) => {
                let (ty, result) = if declaration.returns == Some(Returned::String) {
                    marshal.borrowed_string(&value)
                } else {
                    (quote!(#ty), quote!(#value))
                };
                types.insert(0, ty);
                values.insert(0, result);
                quote!(let #value = #call;)
            }
        };
        let values = marshal.result(&values);
        return (tuple(&types), quote!(#statement #krate::__private::Ok(#values)));
    };

    // Differently spelled types may be aliases, which only the compiler can tell.
    if let Some(ty) = declaration.output.as_ref().filter(|ty| !same_tokens(ty, status)) {
        call = quote!(<#ty as #krate::__private::Returns<#status>>::status(#call));
    }
    let as_status = quote_spanned!(status.span()=> <#status as #krate::Status>);
    let output = match types.as_slice() {
        [] if declaration.returns.is_none() => quote_spanned!(status.span()=> #as_status::Output),
        types => tuple(types),
    };
    let outcome = || quote!(#krate::__private::accept(#symbol, #call, &[#(<#status>::#accept),*]));
    let values = marshal.result(&values);
    let body = match (&marshal.counted, accept.is_empty(), types.is_empty()) {
        (Some(counted), ..) => {
            let fill = counted.fill(status, &call, symbol, krate);
            quote!(#fill #krate::__private::Ok(#values))
        }
        (None, true, true) => quote_spanned!(status.span()=> #as_status::__check::<#ident>(#call)),
        (None, true, false) => quote! {
            #krate::__private::check_only::<#status, #ident>(#call)?;
            #krate::__private::Ok(#values)
        },
        (None, false, true) => outcome(),
        (None, false, false) => {
            let outcome = outcome();
            quote! {
                #krate::__private::Ok(match #outcome? {
                    #krate::Outcome::Success(()) => #krate::Outcome::Success(#values),
                    #krate::Outcome::Accepted(#value) => #krate::Outcome::Accepted(#value),
                })
            }
        }
    };
    match accept.as_slice() {
        [] => (output, body),
        _ => (quote!(#krate::Outcome<#output, #status>), body),
    }
}

fn same_tokens(a: &impl ToTokens, b: &impl ToTokens) -> bool {
    a.to_token_stream().to_string() == b.to_token_stream().to_string()
}
