//! What the features `tracing` and `doubles` add to an expansion. It asks nothing more of the
//! declaration's types, so turning a feature on breaks no one.

use cuda_api_syntax::Declaration;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Path;

use crate::marshal::{Marshal, label, local};

/// The closure type of the function's doubles, without `dyn` or `impl`.
fn signature(declaration: &Declaration) -> TokenStream {
    let types = declaration.parameters.iter().map(|parameter| &parameter.ty);
    let output = declaration.output.as_ref().map(|ty| quote!(-> #ty));
    quote!(::core::ops::FnMut(#(#types),*) #output)
}

/// The expression that finds the function or its double, and the one that calls it.
pub(crate) fn call(
    declaration: &Declaration,
    marshal: &Marshal,
    krate: &Path,
) -> (TokenStream, TokenStream) {
    let Declaration { ident, parameters, .. } = declaration;
    let (Marshal { arguments, symbol, .. }, signature) = (marshal, signature(declaration));
    let [function, trace, value] = ["__function", "__trace", "__value"].map(local);
    let names = Vec::from_iter((0..parameters.len()).map(|index| local(&format!("__c{index}"))));
    let types = parameters.iter().map(|parameter| &parameter.ty);
    let labels = parameters.iter().map(|parameter| label(&parameter.name));
    let private = quote!(#krate::__private);
    let finish = match &declaration.status {
        Some(status) => {
            let ty = &declaration.output;
            quote!(#trace.finish(<#ty as #private::Returns<#status>>::status(#value)))
        }
        None => quote!(#trace.finish_with((&#private::Show(&#value)).value())),
    };
    let call = quote! {{
        #[allow(unused_imports)]
        use #private::{ShowAny as _, ShowTraced as _};
        #(let #names: #types = #arguments;)*
        let #trace = #private::Trace::start(#symbol, || [#((#labels, (&#private::Show(&#names)).value())),*]);
        let #value = match &#function {
            #private::Target::Real(#function) => unsafe { (#function.pointer)(#(#names),*) },
            #private::Target::Double(#function) => #function.borrow_mut()(#(#names),*),
        };
        #finish;
        #value
    }};
    (quote!(#private::Target::<#ident, dyn #signature>::find()), call)
}

/// `replace` and `fail_nth`, on the function's type. The runtime's macro keeps them only with `doubles`.
pub(crate) fn installers(declaration: &Declaration, krate: &Path) -> TokenStream {
    let Declaration { shared_attrs, ident, parameters, output, .. } = declaration;
    let signature = signature(declaration);
    let [double, nth, status] = ["__double", "__nth", "__status"].map(local);
    let install = quote!(#krate::__private::install::<Self, dyn #signature>);
    let ignored = parameters.iter().map(|_| quote!(_));
    let fail_nth = declaration.status.as_ref().map(|_| {
        quote! {
            #[inline]
            pub unsafe fn fail_nth(#nth: ::core::primitive::usize, #status: #output) -> #krate::double::Double {
                unsafe { #install(#krate::__private::Option::Some(#nth), #krate::__private::Box::new(move |#(#ignored),*| #status)) }
            }
        }
    });
    quote! {
        #krate::__if_doubles! {
            #(#shared_attrs)*
            #[allow(dead_code, missing_docs, private_bounds, private_interfaces, unreachable_pub, clippy::all, clippy::pedantic)]
            impl #ident {
                pub unsafe fn replace(#double: impl 'static + #signature) -> #krate::double::Double {
                    unsafe { #install(#krate::__private::Option::None, #krate::__private::Box::new(#double)) }
                }
                #fail_nth
            }
        }
    }
}
