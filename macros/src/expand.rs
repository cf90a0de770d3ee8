//! A declaration's two items: the handle that finds the function, and the wrapper that calls it.

use cuda_api_syntax::{Declaration, Gate, Library};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::marshal::{Marshal, local, tuple};
use crate::{docs, fallback};

pub(crate) fn all(args: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens = TokenStream::new();
    for parsed in cuda_api_syntax::parse(args, item) {
        match parsed {
            Ok(declaration) => {
                let krate = match &declaration.krate {
                    Some(path) => path.to_token_stream(),
                    None => quote!(::cuda_api),
                };
                tokens.extend([handle(&declaration, &krate), wrapper(&declaration, &krate)]);
            }
            Err(broken) => tokens.extend(fallback::expand(*broken)),
        }
    }
    tokens
}

/// A type with the function's name. Its field keeps the C signature where the FFI lint sees it.
fn handle(declaration: &Declaration, krate: &TokenStream) -> TokenStream {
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

fn symbol(declaration: &Declaration, krate: &TokenStream) -> TokenStream {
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

fn wrapper(declaration: &Declaration, krate: &TokenStream) -> TokenStream {
    let Declaration { shared_attrs, attrs, vis, ident, .. } = declaration;
    let availability = docs::availability(declaration);
    let paragraph = (!attrs.is_empty()).then(|| quote!(#[doc = ""]));
    let unsafety = (!declaration.is_safe).then(|| quote!(unsafe));
    let marshal = Marshal::new(declaration, krate);
    let (output, call) = call(declaration, &marshal, krate);
    let Marshal { inputs, before, .. } = &marshal;
    let function = local("__function");
    quote! {
        #(#attrs)*
        #paragraph
        #[doc = #availability]
        #(#shared_attrs)*
        #[allow(non_snake_case, clippy::all, clippy::pedantic)]
        #[inline]
        #vis #unsafety fn #ident(#(#inputs),*) -> #krate::Result<#output> {
            #before
            let #function = <#ident as #krate::Function>::resolve()?;
            #call
        }
    }
}

/// The wrapper's success type, and the statements that make the call and judge its status.
fn call(
    declaration: &Declaration,
    marshal: &Marshal,
    krate: &TokenStream,
) -> (TokenStream, TokenStream) {
    let Marshal { arguments, symbol, .. } = marshal;
    let (function, value) = (local("__function"), local("__value"));
    let (mut types, mut values) = (marshal.output_types.clone(), marshal.outputs.clone());
    let mut call = quote!(unsafe { (#function.pointer)(#(#arguments),*) });

    let Some(status) = &declaration.status else {
        let statement = match &declaration.output {
            None => quote!(#call;),
            Some(ty) => {
                let (ty, result) = if declaration.returns_string {
                    marshal.borrowed_string(&value)
                } else {
                    (quote!(#ty), quote!(#value))
                };
                types.insert(0, ty);
                values.insert(0, result);
                quote!(let #value = #call;)
            }
        };
        let values = tuple(&values);
        return (tuple(&types), quote!(#statement #krate::Result::Ok(#values)));
    };

    // Differently spelled types may be aliases, which only the compiler can tell.
    if let Some(ty) = declaration.output.as_ref().filter(|ty| !same_tokens(ty, status)) {
        call = quote!(<#ty as #krate::__private::Returns<#status>>::status(#call));
    }
    // Spanned as the status, so that a type which is none gives one error and not two.
    let as_status = quote_spanned!(status.span()=> <#status as #krate::Status>);
    let accept = &declaration.accept;
    let outcome = quote!(#krate::__private::accept(#symbol, #call, &[#(<#status>::#accept),*]));
    let checked = quote!(#as_status::__check(#call, #symbol));
    let output = match types.as_slice() {
        [] => quote_spanned!(status.span()=> #as_status::Output),
        types => tuple(types),
    };
    let values = tuple(&values);
    let body = match (&marshal.counted, accept.is_empty(), types.is_empty()) {
        (Some(counted), ..) => {
            let fill = counted.fill(status, &call, symbol, krate);
            quote!(#fill #krate::Result::Ok(#values))
        }
        (None, true, true) => checked,
        (None, true, false) => quote! {
            #krate::__private::check_only::<#status>(#symbol, #call)?;
            #krate::Result::Ok(#values)
        },
        (None, false, true) => outcome,
        (None, false, false) => quote! {
            #krate::Result::Ok(match #outcome? {
                #krate::Outcome::Success(()) => #krate::Outcome::Success(#values),
                #krate::Outcome::Accepted(#value) => #krate::Outcome::Accepted(#value),
            })
        },
    };
    match accept.as_slice() {
        [] => (output, body),
        _ => (quote!(#krate::Outcome<#output, #status>), body),
    }
}

fn same_tokens(a: &impl ToTokens, b: &impl ToTokens) -> bool {
    a.to_token_stream().to_string() == b.to_token_stream().to_string()
}
