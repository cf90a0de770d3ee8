//! A constant with `attribute(...)`.

use proc_macro2::{Span, TokenStream};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, Ident, ImplItemConst, Result, Type, parse_quote_spanned};

use super::keys::{each_key, value};
use super::member::Promise;
use super::plan::{Argument, Invocation, Names};
use super::refuse;
use super::words::{function, type_argument};
use crate::arguments::ungroup;
use crate::mistakes::Mistakes;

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
    /// The `T` of `Attribute<Self, T>`, unless there is a mistake in the constant.
    pub value: Option<Type>,
}

pub(super) fn parse(
    item: ImplItemConst,
    promise: Promise,
    mistakes: &mut Mistakes,
) -> AttributeConst {
    let Promise { span, content } = promise;
    let mut constant = AttributeConst { item, promise: span, get: None, set: None, value: None };
    constant.value = mistakes.note(content.and_then(|list| constant.read(list)));
    constant
}

impl AttributeConst {
    /// Fills in the calls, and gives the value's type.
    fn read(&mut self, list: TokenStream) -> Result<Type> {
        let Some(ty) = type_argument(&self.item.ty, 1) else {
            return refuse(self.item.ty.span(), "an attribute's type is `Attribute<Self, T>`");
        };
        each_key(list, &["get", "set"], |key, input| {
            let call = access(&value(key, input)?, &self.item.expr, ty)?;
            *(if key == "get" { &mut self.get } else { &mut self.set }) = Some(call);
            Ok(())
        })?;
        if self.get.is_none() && self.set.is_none() {
            return refuse(self.promise, "name its functions: `attribute(get = ..., set = ...)`");
        }
        Ok(ty.clone())
    }
}

/// The call for `get` or `set`, in which `key`, `value` and `size` get their meanings.
fn access(written: &Expr, key: &Expr, ty: &Type) -> Result<Invocation> {
    let call: ExprCall = match ungroup(written) {
        Expr::Call(call) => call.clone(),
        other => {
            let function = function(other)?;
            parse_quote_spanned!(function.span()=> #function(self, key, value))
        }
    };
    let words = ["key", "value", "size"].map(|word| Ident::new(word, Span::call_site()));
    let mut call = Invocation::read(&call, &Names { all: words.into(), shared: Vec::new() })?;
    for (argument, span) in &mut call.arguments {
        *argument = match &*argument {
            Argument::Parameter(word) if word == "key" => {
                *span = key.span();
                Argument::constant(key)
            }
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
