//! A derived method or constructor.

use cuda_api_syntax::owning::{Invocation, Method, Plan};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ExprStruct, FnArg, Pat, Path, ReceiverKind, Signature, Type, TypeReference};

use super::call::{Output, Scope, Statements, variable};
use super::{allowances, promised};
use crate::marshal::{local, tuple};

pub(super) fn expand(method: &Method, krate: &Path) -> TokenStream {
    let Method { attrs, vis, signature, .. } = method;
    let Some((value, plan)) = &method.body else {
        return quote!(#(#attrs)* #[allow(warnings)] #vis #signature { loop {} });
    };
    let (body, allowances) = (Body::new(method, value, plan, krate).statements(), allowances());
    let inline = (!attrs.iter().any(|it| it.path().is_ident("inline"))).then(|| quote!(#[inline]));
    quote!(#(#attrs)* #allowances #inline #vis #signature { #body })
}

struct Body<'a> {
    scope: Scope<'a>,
    plan: &'a Plan,
    /// The type that the method returns.
    value: &'a Type,
    /// What a handle among the outputs gets for its parent.
    parent: TokenStream,
    preamble: TokenStream,
}

impl<'a> Body<'a> {
    fn new(method: &Method, value: &'a Type, plan: &'a Plan, krate: &'a Path) -> Self {
        let Method { signature, promise, parents, .. } = method;
        let receiver = signature.receiver().map(|receiver| {
            let this = receiver.self_token;
            match receiver.kind {
                ReceiverKind::Reference(_, _, None) => quote!(#this),
                ReceiverKind::Value => quote!(&#this),
                _ => quote!(&*#this),
            }
        });
        let parents = Vec::from_iter(parents.iter().map(|name| match &receiver {
            Some(receiver) if name == "self" => receiver.clone(),
            _ => match references(signature).find(|(other, _)| *other == name) {
                Some((_, reference)) if reference.mutability.is_none() => quote!(#name),
                Some(_) => quote!(&*#name),
                None => quote!(&#name),
            },
        }));
        let parent = plan.parent.as_ref().map_or_else(|| tuple(&parents), |it| quote!(#it));
        let lent = parents.iter().map(|parent| quote!(#krate::handle::Lent(#parent)));
        let (pair, mut preamble) = (local("__parents"), TokenStream::new());
        let owner = match (&receiver, parents.as_slice()) {
            (Some(one), _) | (None, [one]) => Some(one.clone()),
            (None, []) => plan.parent.as_ref().map(|parent| quote!(#parent)),
            (None, _) => {
                preamble = quote!(let #pair = (#(#lent),*););
                Some(quote!(&#pair))
            }
        };
        let stream = references(signature).find(|(_, reference)| is_stream(reference));
        let exclusive = references(signature).filter(|(_, it)| it.mutability.is_some());
        let scope = Scope {
            krate,
            promise: *promise,
            owner,
            receiver,
            stand_in: None,
            stream: stream.map(|(name, _)| name.clone()),
            exclusive: exclusive.map(|(name, _)| name.clone()).collect(),
            retry: plan.retry.as_ref(),
            synchronizes: plan.synchronizes,
            value: TokenStream::new(),
        };
        Self { scope, plan, value, parent, preamble }
    }

    fn statements(mut self) -> TokenStream {
        let (krate, result) = (self.scope.krate, local("__result"));
        let (mut tokens, mut value) = (self.preamble.clone(), quote!(()));
        for (index, step) in self.plan.steps.iter().enumerate() {
            let (statements, output) = self.step(step);
            tokens.extend(statements);
            let Some(output) = output else { continue };
            if index + 1 == self.plan.steps.len() {
                value = output;
                continue;
            }
            // From here on a failure drops what was made.
            tokens.extend(quote!(let #result = #output;));
            value = quote!(#result);
            if self.scope.receiver.is_none() {
                self.scope.receiver = Some(quote!(&#result));
                self.scope.stand_in = Some(result.clone());
            }
        }
        quote!(#tokens #krate::__private::Ok(#value))
    }

    /// The statements of a step, and an expression for what it gives.
    fn step(&self, alternatives: &[Invocation]) -> (TokenStream, Option<TokenStream>) {
        let krate = self.scope.krate;
        let mut calls = alternatives.iter().map(|call| (&call.function, self.call(call)));
        let Some((_, (statements, output))) = calls.next_back() else { return Default::default() };
        if alternatives.len() == 1 {
            return (statements, output);
        }
        let earlier = calls.map(|(function, (statements, output))| {
            quote!(if <#function as #krate::Function>::is_available() { #statements #output } else)
        });
        let choice = quote!(#(#earlier)* { #statements #output });
        match output {
            Some(_) => (TokenStream::new(), Some(choice)),
            None => (choice, None),
        }
    }

    fn call(&self, invocation: &Invocation) -> (TokenStream, Option<TokenStream>) {
        let Statements { mut tokens, outputs, .. } = self.scope.call(invocation);
        if let (Some(literal), [handle]) = (&self.plan.fields, outputs.as_slice()) {
            return (tokens, Some(self.with_fields(literal, handle.name())));
        }
        let value = match (self.value, outputs.as_slice()) {
            (_, []) => return (tokens, None),
            (Type::Tuple(types), _) => {
                // Each handle has its owner before any failure is reported.
                let names = Vec::from_iter(outputs.iter().map(Output::name));
                let values = types.elems.iter().zip(&outputs).map(|(ty, it)| self.convert(ty, it));
                tokens.extend(quote!(let (#(#names,)*) = (#(#values,)*);));
                quote!((#(#names?,)*))
            }
            (ty, [output]) => {
                let value = self.convert(ty, output);
                quote!(#value?)
            }
            (ty, _) => {
                let names = outputs.iter().map(Output::name);
                let value = self.output(ty, quote!((#(#names),*)));
                quote!(#value?)
            }
        };
        (tokens, Some(value))
    }

    /// An expression for a `Result<ty>`.
    fn convert(&self, ty: &Type, output: &Output) -> TokenStream {
        let krate = self.scope.krate;
        match output {
            Output::Value(name) => self.output(ty, quote!(#name)),
            Output::Array(name) => quote!(#krate::__private::read::<#ty>(#name)),
            Output::List(name) => quote!(#krate::Result::<#ty>::Ok(#name)),
        }
    }

    fn output(&self, ty: &Type, raw: TokenStream) -> TokenStream {
        let (krate, parent, call) = (self.scope.krate, &self.parent, variable());
        let convert = quote_spanned!(ty.span()=> <#ty as #krate::handle::Output<_, _>>::convert);
        quote!(unsafe { #convert(#raw, #parent, #call) })
    }

    fn with_fields(&self, literal: &ExprStruct, raw: &Ident) -> TokenStream {
        let (ty, fields, parent) = (&literal.path, &literal.fields, &self.parent);
        let handle = promised(self.scope.promise, quote!(#ty::__own(#parent, #raw)));
        quote_spanned!(literal.brace_token.span.join()=> #ty { handle: #handle, #fields })
    }
}

/// The parameters that are written as references.
fn references(signature: &Signature) -> impl Iterator<Item = (&Ident, &TypeReference)> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => match (&*typed.pat, ungroup(&typed.ty)) {
            (Pat::Ident(pattern), Type::Reference(reference)) => Some((&pattern.ident, reference)),
            _ => None,
        },
        FnArg::Receiver(_) => None,
    })
}

/// Going by the name is safe: without a stream, the call waits for its buffers' work instead.
fn is_stream(reference: &TypeReference) -> bool {
    let Type::Path(ty) = ungroup(&reference.elem) else { return false };
    reference.mutability.is_none() && ty.path.segments.last().is_some_and(|it| it.ident == "Stream")
}

fn ungroup(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungroup(&group.elem),
        other => other,
    }
}
