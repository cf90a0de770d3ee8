//! Turns parameter attributes into the wrapper's inputs, preparations, arguments and outputs.

mod input;
mod length;
mod output;

use cuda_api_syntax::{Declaration, Output, Parameter, Role, Text, is_byte, pointee};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Expr, ExprPath, Path, Type};

use self::output::Counted;

/// The pieces of a wrapper that come from its parameters.
pub(crate) struct Marshal {
    /// The wrapper's own parameters.
    pub(crate) inputs: Vec<TokenStream>,
    /// Statements ahead of the call.
    pub(crate) before: TokenStream,
    /// One expression per C parameter.
    pub(crate) arguments: Vec<TokenStream>,
    /// Expressions to evaluate after success, and their types.
    pub(crate) outputs: Vec<TokenStream>,
    pub(crate) output_types: Vec<TokenStream>,
    /// Statements after success, ahead of those expressions.
    copies: TokenStream,
    pub(crate) counted: Option<Counted>,
    /// An expression for the function's `Symbol`, which errors name.
    pub(crate) symbol: TokenStream,
    private: TokenStream,
}

impl Marshal {
    pub(crate) fn new(declaration: &Declaration, krate: &Path) -> Self {
        let Declaration { ident, parameters, .. } = declaration;
        let mut marshal = Self {
            inputs: Vec::new(),
            before: TokenStream::new(),
            arguments: Vec::new(),
            outputs: Vec::new(),
            output_types: Vec::new(),
            copies: TokenStream::new(),
            counted: None,
            symbol: quote!(<#ident as #krate::Function>::symbol()),
            private: quote!(#krate::__private),
        };
        if parameters.iter().any(can_fail) {
            let (name, symbol) = (local("__symbol"), &marshal.symbol);
            marshal.before = quote!(let #name = #symbol;);
            marshal.symbol = quote!(#name);
        }
        // Capacities come early, since they may use any argument as the caller gave it, and
        // lengths come next, since they measure both buffers and arguments.
        parameters.iter().for_each(|parameter| marshal.guard(parameter));
        parameters.iter().for_each(|parameter| marshal.measure_early(parameter, parameters));
        parameters.iter().for_each(|parameter| marshal.allocate(parameter));
        parameters.iter().for_each(|parameter| marshal.measure(parameter, parameters));
        for parameter in parameters {
            let argument = marshal.pass(parameter, parameters);
            marshal.arguments.push(argument);
            marshal.stamp(parameter);
        }
        marshal
    }

    /// The wrapper's value after success, which is made of `values`.
    pub(crate) fn result(&self, values: &[TokenStream]) -> TokenStream {
        let (copies, values) = (&self.copies, tuple(values));
        if copies.is_empty() { values } else { quote!({ #copies #values }) }
    }

    /// Records what `parameter` needs, and returns the argument for it.
    fn pass(&mut self, parameter: &Parameter, all: &[Parameter]) -> TokenStream {
        let Parameter { name, ty, role, .. } = parameter;
        match role {
            Role::Length(_) | Role::Count | Role::Capacity => quote!(#name),
            Role::Written { owners, .. } => self.written(name, owners, all),
            Role::Out(output) => self.output(parameter, output, all),
            Role::Plain | Role::NonNull => {
                self.inputs.push(quote!(#name: #ty));
                quote!(#name)
            }
            Role::InOut => self.reference(parameter, false),
            Role::OptionalMut => self.reference(parameter, true),
            Role::Slice { optional } => self.slice(parameter, *optional),
            Role::String { text, optional } => self.string(name, *text, *optional),
            Role::Strings(text) => self.strings(name, *text),
        }
    }

    fn stamp(&mut self, Parameter { name, role, stamps, .. }: &Parameter) {
        let (private, symbol) = (&self.private, &self.symbol);
        let assignments = stamps.iter().map(|(field, value)| {
            if is_size_of(value) {
                let label = format!("{}.{}", label(name), label(field));
                quote!(#name.#field = #private::fit(#symbol, #label, #value)?;)
            } else {
                quote!(#name.#field = #value;)
            }
        });
        self.before.extend(match role {
            Role::OptionalMut if !stamps.is_empty() => {
                quote!(if let #private::Option::Some(#name) = &mut #name { #(#assignments)* })
            }
            _ => quote!(#(#assignments)*),
        });
    }

    /// The Rust element type of an array at a pointer of type `ty`.
    fn element(&self, ty: &Type) -> TokenStream {
        let (private, target) = (&self.private, target(ty));
        if is_byte(target) { quote!(#private::u8) } else { quote!(#target) }
    }
}

/// Whether preparing the parameter may end in an error, which names the function.
fn can_fail(Parameter { role, stamps, .. }: &Parameter) -> bool {
    match role {
        Role::String { text, .. } | Role::Strings(text) => *text != Text::CStr,
        Role::NonNull | Role::Length(_) | Role::Written { .. } => true,
        Role::Out(Output::Buffer { .. }) => true,
        _ => stamps.iter().any(|(_, value)| is_size_of(value)),
    }
}

/// Whether this is `size_of::<T>()`, a `usize` for a field that is seldom one.
fn is_size_of(expr: &Expr) -> bool {
    match expr {
        Expr::Group(group) => is_size_of(&group.expr),
        Expr::Call(call) if call.args.is_empty() => {
            let Expr::Path(ExprPath { path, .. }) = &*call.func else { return false };
            path.segments.last().is_some_and(|last| last.ident == "size_of")
        }
        _ => false,
    }
}

fn target(ty: &Type) -> &Type {
    pointee(ty).map_or(ty, |(target, _)| target)
}

pub(crate) fn label(name: &Ident) -> String {
    name.unraw().to_string()
}

/// One item as itself, and any other number as a tuple.
pub(crate) fn tuple(items: &[TokenStream]) -> TokenStream {
    match items {
        [only] => only.clone(),
        items => quote!((#(#items),*)),
    }
}

/// A local variable that no parameter can shadow.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
