//! The parameters that the wrapper returns.

use cuda_api_syntax::{Output, Parameter, Role, array_element};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Path, Type};

use super::{Marshal, target};

/// An array that is filled by calling until it fits.
pub(crate) struct Counted {
    array: Ident,
    /// What it is fetched as.
    ty: TokenStream,
    count: Ident,
    /// The name and type of a parameter for its capacity, if `count` does not bring that in.
    capacity: Option<(Ident, Type)>,
    retry: Option<Ident>,
}

impl Counted {
    pub(crate) fn fill(
        &self,
        status: &Type,
        call: &TokenStream,
        symbol: &TokenStream,
        krate: &Path,
    ) -> TokenStream {
        let Self { array, ty, count, capacity, retry } = self;
        let retry = retry.iter();
        let capacity = match capacity {
            Some((name, ty)) => quote!(#name: #ty),
            None => quote!(_: #krate::__private::usize),
        };
        quote! {
            let #array: #ty = #krate::__private::fetch(#symbol, &[#(<#status>::#retry)*], |#array, #capacity, #count| #call)?;
        }
    }
}

impl Marshal {
    /// The type and value of a copy of the C string at `pointer`.
    pub(crate) fn borrowed_string(&self, pointer: &Ident) -> (TokenStream, TokenStream) {
        let private = &self.private;
        let value = quote!(unsafe { #private::copy_string(#pointer) });
        (quote!(#private::Option<#private::String>), value)
    }

    pub(super) fn allocate(&mut self, parameter: &Parameter) {
        if let Some(capacity) = parameter.capacity() {
            let Self { private, symbol, .. } = &*self;
            let (name, element) = (&parameter.name, self.element(&parameter.ty));
            let statement = quote! {
                #[allow(unused_unsafe)]
                let mut #name = #private::Buffer::<#element>::new(#symbol, unsafe { #capacity })?;
            };
            self.before.extend(statement);
        }
    }

    /// Records the output, and returns the argument for it.
    pub(super) fn output(
        &mut self,
        parameter: &Parameter,
        output: &Output,
        all: &[Parameter],
    ) -> TokenStream {
        let Parameter { name, ty, .. } = parameter;
        let (private, target, element) = (&self.private, target(ty), self.element(ty));
        let array = |string| {
            if string { quote!(#private::String) } else { quote!(#private::Vec<#element>) }
        };
        let ((ty, value), argument) = match output {
            Output::Value | Output::Borrowed => {
                let start = self.start(target);
                let annotation = array_element(target).map(|_| quote!(: #target));
                self.before.extend(quote!(let mut #name #annotation = #start;));
                let result = match output {
                    Output::Borrowed if mixes_texts(all) => {
                        let (ty, copy) = self.borrowed_string(name);
                        self.copies.extend(quote!(let #name = #copy;));
                        (ty, quote!(#name))
                    }
                    Output::Borrowed => self.borrowed_string(name),
                    _ => (quote!(#target), quote!(#name)),
                };
                (result, quote!(&raw mut #name))
            }
            Output::Buffer { string, written, .. } => {
                let (symbol, written) = (&self.symbol, written.iter());
                let into = if *string { quote!(into_string) } else { quote!(into_vec) };
                let value = quote!(#name #(.keep(#symbol, #written)?)* .#into());
                ((array(*string), value), quote!(#name.as_mut_ptr().cast()))
            }
            Output::Counted { retry, string } => {
                let count = all.iter().find(|other| matches!(other.role, Role::Count));
                let capacity = all.iter().find(|other| matches!(other.role, Role::Capacity));
                let (fetched, value) = match *string && mixes_texts(all) {
                    true => (quote!(#private::Text), quote!(#name.into_string())),
                    false => (array(*string), quote!(#name)),
                };
                self.counted = count.map(|count| Counted {
                    array: name.clone(),
                    ty: fetched,
                    count: count.name.clone(),
                    capacity: capacity.map(|other| (other.name.clone(), other.ty.clone())),
                    retry: retry.clone(),
                });
                ((array(*string), value), quote!(<*mut #element>::cast(#name)))
            }
        };
        self.output_types.push(ty);
        self.outputs.push(value);
        argument
    }

    /// The value of an output before the call. Arrays have `Default` only up to 32 elements.
    fn start(&self, ty: &Type) -> TokenStream {
        let private = &self.private;
        match array_element(ty).map(|element| self.start(element)) {
            Some(element) => quote!(::core::array::from_fn(|_| #element)),
            None => quote_spanned!(ty.span()=> #private::start::<#ty>()),
        }
    }
}

/// Whether a C string that is written may point into a text buffer, which is freed when bytes in it
/// are replaced. Such a string is copied first.
fn mixes_texts(all: &[Parameter]) -> bool {
    let has = |test: fn(&Output) -> bool| {
        all.iter().any(|parameter| matches!(&parameter.role, Role::Out(output) if test(output)))
    };
    has(|it| matches!(it, Output::Borrowed))
        && has(|it| {
            matches!(it, Output::Buffer { string: true, .. } | Output::Counted { string: true, .. })
        })
}
