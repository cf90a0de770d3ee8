//! `#[cuda_api]` on an `impl` block.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, ExprCall, FnArg, GenericArgument, Ident, ImplItem, ImplItemConst,
    ItemImpl, Pat, Path, PathArguments, ReceiverKind, Result, ReturnType, Signature, Token, Type,
    Visibility, parse_quote_spanned,
};

use super::plan::{Argument, Invocation, Plan, function};
use super::{Form, each_key, group, refuse, unknown, value};
use crate::mistakes::Mistakes;

/// An `impl` block.
pub struct Methods {
    /// The block as it was written, without its items.
    pub item: ItemImpl,
    /// Those items.
    pub members: Vec<Member>,
    /// The path of the `cuda_api` crate, if given.
    pub krate: Option<Path>,
}

/// One item of an `impl` block.
pub enum Member {
    /// A function without a body.
    Method(Box<Method>),
    /// A constant with `attribute(...)`.
    Attribute(Box<AttributeConst>),
    /// Anything else, which passes through.
    Other(Box<ImplItem>),
}

/// A method or a constructor.
pub struct Method {
    /// Its attributes, apart from ours.
    pub attrs: Vec<Attribute>,
    /// Its visibility.
    pub vis: Visibility,
    /// Its signature, without `#[parent]`.
    pub signature: Signature,
    /// Where `unsafe` stands.
    pub promise: Span,
    /// The parameters that are marked `#[parent]`, of which one may be `self`.
    pub parents: Vec<Ident>,
    /// The `T` of its `Result<T>`, and its calls, unless there is a mistake in them.
    pub body: Option<(Type, Plan)>,
}

/// A typed attribute.
pub struct AttributeConst {
    /// The constant, whose value is the C key.
    pub item: ImplItemConst,
    /// Where `unsafe` stands.
    pub promise: Span,
    /// The call that reads it.
    pub get: Option<Invocation>,
    /// The call that sets it.
    pub set: Option<Invocation>,
    /// The `T` of `Attribute<Self, T>`.
    pub value: Type,
}

pub(super) fn parse(args: TokenStream, mut item: ItemImpl, mistakes: &mut Mistakes) -> Form {
    let mut krate = None;
    let read = |key: &Ident, input: ParseStream<'_>| value(key, input).map(|it| krate = Some(it));
    mistakes.note(each_key(args, &["crate"], read));
    let items = item.items.drain(..);
    let members = Vec::from_iter(items.filter_map(|item| member(item, mistakes)));
    Form::Methods(Box::new(Methods { item, members, krate }))
}

fn member(mut item: ImplItem, mistakes: &mut Mistakes) -> Option<Member> {
    match &mut item {
        ImplItem::Verbatim(tokens) => {
            if let Ok((attrs, vis, signature)) = bodiless.parse2(tokens.clone()) {
                return Some(Member::Method(Box::new(method(attrs, vis, signature, mistakes))));
            }
        }
        ImplItem::Const(constant) => {
            if let Some(promise) = take_promise(&mut constant.attrs, "attribute", mistakes) {
                let attribute = mistakes.note(attribute(constant.clone(), promise))?;
                return Some(Member::Attribute(Box::new(attribute)));
            }
        }
        ImplItem::Fn(function) => {
            let promise = take_promise(&mut function.attrs, "call", mistakes);
            if promise.is_some() {
                let message = "the attribute supplies the body: replace this with `;`";
                mistakes.add(Error::new(function.block.span(), message));
            }
        }
        _ => {}
    }
    Some(Member::Other(Box::new(item)))
}

fn bodiless(input: ParseStream<'_>) -> Result<(Vec<Attribute>, Visibility, Signature)> {
    let parts = (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
    input.parse::<Token![;]>().map(|_| parts)
}

/// Removes `#[unsafe(name(...))]`, and gives the place of its `unsafe` and what is inside.
fn take_promise(
    attrs: &mut Vec<Attribute>,
    name: &str,
    mistakes: &mut Mistakes,
) -> Option<(Span, TokenStream)> {
    const NAMES: [&str; 2] = ["call", "attribute"];
    let inner = |input: ParseStream<'_>| Ok((input.call(Ident::parse_any)?, group(input)?));
    let read = |attr: &Attribute| {
        let (path, list) = (attr.path().get_ident()?, attr.meta.require_list().ok()?);
        let (word, tokens) = match path == "unsafe" {
            true => inner.parse2(list.tokens.clone()).ok()?,
            false => {
                NAMES.iter().any(|it| path == it).then(|| (path.clone(), list.tokens.clone()))?
            }
        };
        Some((path.clone(), word, tokens))
    };
    let mut found = None;
    attrs.retain(|attr| {
        let Some((path, word, tokens)) = read(attr) else { return true };
        if word != name {
            mistakes.add(unknown("promise", &word, &[name]));
        } else if path != "unsafe" {
            let message = format!("the compiler cannot check this: write `#[unsafe({name}(...))]`");
            mistakes.add(Error::new(path.span(), message));
        } else if found.is_some() {
            mistakes.add(Error::new(word.span(), format!("`{name}` is given twice")));
        }
        found = Some((path.span(), tokens));
        false
    });
    found
}

fn method(
    mut attrs: Vec<Attribute>,
    vis: Visibility,
    mut signature: Signature,
    mistakes: &mut Mistakes,
) -> Method {
    let promise = take_promise(&mut attrs, "call", mistakes);
    let (mut names, mut parents) = (Vec::new(), Vec::new());
    for input in &mut signature.inputs {
        let (attrs, name) = match input {
            FnArg::Receiver(receiver) => (&mut receiver.attrs, Some(receiver.self_token.into())),
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(pattern) => (&mut typed.attrs, Some(pattern.ident.clone())),
                _ => (&mut typed.attrs, None),
            },
        };
        if attrs.extract_if(.., |attr| attr.path().is_ident("parent")).count() > 0 {
            parents.extend(name.clone());
        }
        names.extend(name.filter(|name| name != "self"));
    }
    let span = promise.as_ref().map_or_else(Span::call_site, |(span, _)| *span);
    let body = match promise {
        Some((_, calls)) => body(calls, &signature, &names, &parents),
        None => refuse(
            signature.ident.span(),
            "say which C function this calls, as in `#[unsafe(call(function(self, out)))]`",
        ),
    };
    Method { attrs, vis, body: mistakes.note(body), signature, promise: span, parents }
}

fn body(
    calls: TokenStream,
    signature: &Signature,
    names: &[Ident],
    parents: &[Ident],
) -> Result<(Type, Plan)> {
    let parts = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(calls)?;
    let plan = Plan::read(parts, names)?;
    let value = match &signature.output {
        ReturnType::Type(_, ty) => type_argument(ty, 0).ok_or(ty.span()),
        ReturnType::Default => Err(signature.ident.span()),
    };
    let value = value.or_else(|span| refuse(span, "a call can fail: return `Result<T>`"))?;
    if plan.steps.is_empty() {
        return refuse(signature.ident.span(), "`call(...)` names no function");
    }
    if let Some(third) = parents.get(2) {
        return refuse(third.span(), "a handle has two parents at most");
    }
    if let (Some(parent), false) = (&plan.parent, parents.is_empty()) {
        return refuse(parent.span(), "a parameter is already marked `#[parent]`");
    }
    check_outputs(&plan, value)?;
    check_receiver(&plan, signature)?;
    Ok((value.clone(), plan))
}

fn check_outputs(plan: &Plan, value: &Type) -> Result<()> {
    let mut giving = plan.steps.iter().filter(|step| step.iter().any(|call| call.outputs() > 0));
    let step = giving.next().or(plan.steps.first()).map_or(&[][..], Vec::as_slice);
    if let Some(call) = giving.flatten().next() {
        return refuse(call.span, "only one step can have outputs");
    }
    for call in step {
        let has_array = call.has(|it| matches!(it, Argument::Array(_) | Argument::List));
        let problem = match (value, call.outputs()) {
            (Type::Tuple(tuple), count) if tuple.elems.len() != count => format!(
                "the method returns {} values, but this call has {count} `out`",
                tuple.elems.len()
            ),
            (Type::Tuple(_), _) | (_, 1) => continue,
            (_, 0) => "the method returns a value, but this call has no `out`: pass `out` where \
                the function writes it, or write `out = function(...)` if it returns it"
                .into(),
            _ if has_array => "beside other outputs, an array is returned in a tuple".into(),
            _ => continue,
        };
        return refuse(call.span, problem);
    }
    match &plan.fields {
        Some(fields) if step.iter().any(|call| call.outputs() != 1) => {
            refuse(fields.span(), "these fields need a call whose only `out` is the handle")
        }
        _ => Ok(()),
    }
}

/// In a function without a receiver, `self` is the value that an earlier step has made.
fn check_receiver(plan: &Plan, signature: &Signature) -> Result<()> {
    let receiver = signature.receiver();
    let is_by_value = receiver.is_some_and(|it| matches!(it.kind, ReceiverKind::Value));
    let mut has_self = receiver.is_some();
    for (index, step) in plan.steps.iter().enumerate() {
        for (argument, span) in step.iter().flat_map(|call| &call.arguments) {
            let problem = match argument {
                Argument::Receiver if !has_self => {
                    "there is no `self` yet: a constructor gets its handle through `out`"
                }
                Argument::Consumed if !is_by_value => {
                    "to give its handle away, the method must take `self` by value"
                }
                Argument::Consumed if index + 1 < plan.steps.len() => {
                    "only the last step can give the handle away"
                }
                _ => continue,
            };
            return refuse(*span, problem);
        }
        has_self |= step.iter().any(|call| call.outputs() > 0);
    }
    Ok(())
}

fn attribute(item: ImplItemConst, (promise, list): (Span, TokenStream)) -> Result<AttributeConst> {
    let Some(ty) = type_argument(&item.ty, 1).cloned() else {
        return refuse(item.ty.span(), "an attribute's type is `Attribute<Self, T>`");
    };
    let (mut get, mut set) = (None, None);
    each_key(list, &["get", "set"], |key, input| {
        let call = access(value(key, input)?, &item.expr, &ty)?;
        *(if key == "get" { &mut get } else { &mut set }) = Some(call);
        Ok(())
    })?;
    if get.is_none() && set.is_none() {
        return refuse(promise, "name its functions: `attribute(get = ..., set = ...)`");
    }
    Ok(AttributeConst { item, promise, get, set, value: ty })
}

/// The call for `get` or `set`, in which `key`, `value` and `size` get their meanings.
fn access(written: Expr, key: &Expr, ty: &Type) -> Result<Invocation> {
    let call: ExprCall = match written {
        Expr::Call(call) => call,
        other => {
            let function = function(other)?;
            parse_quote_spanned!(function.span()=> #function(self, key, value))
        }
    };
    let words = ["key", "value", "size"].map(|word| Ident::new(word, Span::call_site()));
    let mut call = Invocation::read(&call, &words)?;
    for (argument, span) in &mut call.arguments {
        *argument = match &*argument {
            Argument::Parameter(word) if word == "key" => Argument::Expression(key.clone()),
            Argument::Parameter(word) if word == "value" => Argument::Value,
            Argument::Parameter(_) => {
                Argument::Expression(parse_quote_spanned!(*span=> ::core::mem::size_of::<#ty>()))
            }
            Argument::Receiver | Argument::Literal(_) | Argument::Expression(_) => continue,
            Argument::Out(None) => continue,
            _ => return refuse(*span, "pass `self`, `key`, `value`, `size`, `out` or a constant"),
        };
    }
    if !call.has(|it| matches!(it, Argument::Value)) || call.outputs() > 1 {
        return refuse(call.span, "pass `value`, and at most one `out` for the size written");
    }
    Ok(call)
}

/// The generic argument at `index` of a type such as `Result<T>`.
fn type_argument(ty: &Type, index: usize) -> Option<&Type> {
    match ty {
        Type::Group(group) => type_argument(&group.elem, index),
        Type::Path(path) => match &path.path.segments.last()?.arguments {
            PathArguments::AngleBracketed(list) => match list.args.iter().nth(index)? {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            },
            _ => None,
        },
        _ => None,
    }
}
