//! A callback's keys and parameters, checked.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, Parser};
use syn::{
    Attribute, Error, Expr, FnArg, Ident, ItemFn, Pat, PatType, Path, Result, ReturnType, Safety,
    Signature, Type,
};

pub(super) struct Callback<'a> {
    pub(super) krate: TokenStream,
    pub(super) on_error: Expr,
    pub(super) returns: Option<Returns>,
    pub(super) parameters: Vec<Parameter<'a>>,
}

/// The C function's return type, and its values.
pub(super) struct Returns {
    pub(super) ty: Type,
    pub(super) success: Option<Expr>,
    pub(super) failure: Expr,
}

pub(super) enum Parameter<'a> {
    Plain(&'a PatType),
    /// With the type that it points to.
    Out(&'a Ident, &'a Type),
    UserData(&'a Ident, &'a Type),
}

fn fail<T>(tokens: impl ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}

impl<'a> Callback<'a> {
    pub(super) fn parse(args: TokenStream, ItemFn { sig, .. }: &'a ItemFn) -> Result<Self> {
        let (mut on_error, mut krate) = (None, None::<Path>);
        let (mut ty, mut success, mut failure) = (None, None, None);
        syn::meta::parser(|key| match key.path.to_token_stream().to_string().as_str() {
            "on_error" => set(&mut on_error, &key),
            "returns" => set(&mut ty, &key),
            "success" => set(&mut success, &key),
            "failure" => set(&mut failure, &key),
            "crate" => set(&mut krate, &key),
            _ => Err(key.error(
                "unknown key: there are `on_error`, `returns`, `success`, `failure` and `crate`",
            )),
        })
        .parse2(args)?;

        let returns = match (ty, success, failure) {
            (None, None, None) => None,
            (Some(ty), success, Some(failure)) => Some(Returns { ty, success, failure }),
            (Some(ty), _, None) => {
                return fail(ty, "say what C gets after an error or a panic: add `failure = ...`");
            }
            (None, success, failure) => {
                let message = "this value needs a type: add the C function's, as `returns = c_int`";
                return fail(failure.or(success), message);
            }
        };
        let Some(on_error) = on_error else {
            let message = "say where an error goes: add `on_error = |error| ...`, and in it call \
                           the API's error hook or `ErrorSlot::put`";
            return Err(Error::new(Span::call_site(), message));
        };
        check_signature(sig)?;
        let parameters = sig.inputs.iter().map(parameter).collect::<Result<Vec<_>>>()?;
        let trusts_caller = parameters.iter().any(|input| !matches!(input, Parameter::Plain(_)));
        if trusts_caller && !matches!(sig.safety, Safety::Unsafe(_)) {
            let message = "#[out] and #[user_data] trust the caller's pointers: write `unsafe fn`";
            return fail(sig.fn_token, message);
        }
        let krate = krate.map_or_else(|| quote!(::cuda_api), Path::into_token_stream);
        Ok(Self { krate, on_error, returns, parameters })
    }
}

fn set<T: Parse>(slot: &mut Option<T>, key: &ParseNestedMeta<'_>) -> Result<()> {
    match slot.replace(key.value()?.parse()?) {
        Some(_) => fail(&key.path, "this key is given twice"),
        None => Ok(()),
    }
}

fn check_signature(sig: &Signature) -> Result<()> {
    let abi = sig.abi.as_ref().and_then(|abi| abi.name.as_ref());
    if let Some(name) = abi.filter(|name| !["C", "system"].contains(&name.value().as_str())) {
        return fail(name, r#"a callback is `extern "C"`, which is implied, or `extern "system"`"#);
    }
    match sig {
        Signature { constness: Some(word), .. } => fail(word, "a callback cannot be `const`"),
        Signature { asyncness: Some(word), .. } => fail(word, "C cannot await: remove `async`"),
        Signature { variadic: Some(dots), .. } => fail(dots, "a callback cannot be variadic"),
        Signature { output: ReturnType::Default, ident, .. } => {
            fail(ident, "a callback's body returns a `Result`: add `-> cuda_api::Result<()>`")
        }
        _ => Ok(()),
    }
}

pub(super) fn is_role(attr: &Attribute) -> bool {
    attr.path().is_ident("out") || attr.path().is_ident("user_data")
}

fn parameter(input: &FnArg) -> Result<Parameter<'_>> {
    let FnArg::Typed(input) = input else {
        return fail(input, "C passes no `self`: take `#[user_data] this: &Self`");
    };
    let Some(role) = input.attrs.iter().find(|attr| is_role(attr)) else {
        return Ok(Parameter::Plain(input));
    };
    if let Some(other) = input.attrs.iter().find(|attr| !std::ptr::eq(*attr, role)) {
        return fail(other, "#[out] and #[user_data] must be a parameter's only attribute");
    }
    if role.meta.require_path_only().is_err() {
        return fail(role, "in a callback, this attribute takes no keys");
    }
    let (Pat::Ident(pattern), ty) = (&*input.pat, &*input.ty) else {
        return fail(&input.pat, "give this parameter a name");
    };
    if role.path().is_ident("user_data") {
        if !is_shared_reference(ty) {
            return fail(ty, "#[user_data] is a `&T`, since calls may overlap; C sees a `void *`");
        }
        return Ok(Parameter::UserData(&pattern.ident, ty));
    }
    match cuda_api_syntax::pointee(ty) {
        Some((target, true)) => Ok(Parameter::Out(&pattern.ident, target)),
        _ => fail(ty, "#[out] is written through, so its type must be spelled `*mut T`"),
    }
}

fn is_shared_reference(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_shared_reference(&group.elem),
        other => matches!(other, Type::Reference(reference) if reference.mutability.is_none()),
    }
}
