//! The attributes on one parameter.

use darling::FromMeta;
use darling::ast::NestedMeta;
use proc_macro2::Span;
use syn::{Attribute, Error, Expr, Ident, Meta, Path, Result, Type};

use crate::arguments::{self, nearest};
use crate::ast::{Output, Role, Text};
use crate::ffi::{is_c_string, is_void, pointee};
use crate::mistakes::Mistakes;
use crate::output;

const NAMES: [&str; 8] =
    ["non_null", "out", "in_out", "string", "c_string", "path", "slice", "stamp"];

pub(crate) fn is_role(path: &Path) -> bool {
    NAMES.iter().any(|name| path.is_ident(name))
}

impl Role {
    /// Whether `attr` is a parameter attribute of ours, and not one such as `cfg` or `allow`.
    pub fn is_attribute(attr: &Attribute) -> bool {
        is_role(attr.path())
    }
}

/// Another parameter that an attribute takes over.
pub(crate) enum Claim {
    Length(Ident),
    Count(Ident),
    Capacity(Ident),
    Written { name: Ident, is_length: bool },
}

impl Claim {
    /// What the keys `len` and `written` ask for. They may name the same parameter.
    pub(crate) fn sizes(len: Option<Ident>, written: Option<Ident>) -> Vec<Self> {
        let is_length = len == written;
        let len = len.filter(|_| !is_length).map(Self::Length);
        len.into_iter().chain(written.map(|name| Self::Written { name, is_length })).collect()
    }

    pub(crate) fn name(&self) -> &Ident {
        match self {
            Self::Length(name)
            | Self::Count(name)
            | Self::Capacity(name)
            | Self::Written { name, .. } => name,
        }
    }
}

/// All that a parameter's attributes say.
#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) role: Role,
    pub(crate) claims: Vec<Claim>,
    pub(crate) stamps: Vec<(Ident, Expr)>,
}

pub(crate) fn parse(attrs: &[Attribute], ty: &Type) -> Result<Attributes> {
    let (mut parsed, mut mistakes) = (Attributes::default(), Mistakes::default());
    for attr in attrs {
        mistakes.note(parsed.add(attr, ty));
    }
    mistakes.finish()?;
    match (parsed.stamps.first(), &parsed.role) {
        (None, _) | (_, Role::InOut | Role::OptionalMut | Role::Out(Output::Value)) => Ok(parsed),
        (Some((field, _)), _) => {
            let message = "#[stamp] writes to a struct: add a plain #[out] or #[in_out] beside it";
            Err(Error::new(field.span(), message))
        }
    }
}

impl Attributes {
    fn add(&mut self, attr: &Attribute, ty: &Type) -> Result<()> {
        let name = attr.path().get_ident().map(Ident::to_string).unwrap_or_default();
        let role = match name.as_str() {
            "stamp" => return stamp(attr).map(|stamps| self.stamps.extend(stamps)),
            // A wrapper's parameters are always used, and it allows C's naming.
            "allow" | "expect" => return Ok(()),
            "non_null" => attr.meta.require_path_only().map(|_| (Role::NonNull, Vec::new()))?,
            "in_out" => (in_out(attr, ty)?, Vec::new()),
            "out" => output::parse(attr, ty)?,
            "string" => string(attr, ty, Text::Str)?,
            "c_string" => string(attr, ty, Text::CStr)?,
            "path" => string(attr, ty, Text::Path)?,
            "slice" => slice(attr, ty)?,
            _ => return Err(unknown(attr, &name)),
        };
        if !matches!(self.role, Role::Plain) {
            return Err(Error::new_spanned(attr, "a parameter has one role: keep one attribute"));
        }
        (self.role, self.claims) = role;
        Ok(())
    }
}

fn unknown(attr: &Attribute, name: &str) -> Error {
    let advice = match nearest(name, NAMES) {
        Some(known) => format!("did you mean #[{known}]?"),
        None => format!("use one of #[{}]", NAMES.join("], #[")),
    };
    Error::new_spanned(attr.path(), format!("unknown parameter attribute: {advice}"))
}

/// The `T` of a `*mut T`.
pub(crate) fn target<'a>(ty: &'a Type, attribute: &str) -> Result<&'a Type> {
    match pointee(ty) {
        Some((target, true)) => Ok(target),
        _ => {
            Err(Error::new_spanned(ty, format!("#[{attribute}] needs a type written as `*mut T`")))
        }
    }
}

pub(crate) fn check_sized(target: &Type) -> Result<()> {
    if is_void(target) {
        let message = "the size of this value is unknown: declare the type that the library writes";
        return Err(Error::new_spanned(target, message));
    }
    Ok(())
}

#[derive(FromMeta)]
struct InOut {
    #[darling(default, with = arguments::flag, map = Some)]
    optional: Option<Span>,
}

fn in_out(attr: &Attribute, ty: &Type) -> Result<Role> {
    let InOut { optional } = arguments::read(attr)?;
    check_sized(target(ty, "in_out")?)?;
    Ok(if optional.is_some() { Role::OptionalMut } else { Role::InOut })
}

#[derive(FromMeta)]
struct StringKeys {
    #[darling(default, with = arguments::flag, map = Some)]
    optional: Option<Span>,
    #[darling(default, with = arguments::ident, map = Some)]
    len: Option<Ident>,
}

fn string(attr: &Attribute, ty: &Type, text: Text) -> Result<(Role, Vec<Claim>)> {
    let StringKeys { optional, len } = arguments::read(attr)?;
    if is_c_string(ty) {
        if let Some(len) = len {
            let message = "one string ends at its NUL: remove `len`, or use #[slice] for bytes";
            return Err(Error::new(len.span(), message));
        }
        let optional = optional.is_some();
        return Ok((Role::String { text, optional }, Vec::new()));
    }
    if !pointee(ty).is_some_and(|(target, _)| is_c_string(target)) {
        let message = "a string is `*const c_char`, and a list of them `*const *const c_char`";
        return Err(Error::new_spanned(ty, message));
    }
    if let Some(optional) = optional {
        return Err(Error::new(optional, "a list can be empty: remove `optional`"));
    }
    Ok((Role::Strings(text), Claim::sizes(len, None)))
}

#[derive(FromMeta)]
struct Slice {
    #[darling(default, with = arguments::ident, map = Some)]
    len: Option<Ident>,
    #[darling(default, with = arguments::ident, map = Some)]
    written: Option<Ident>,
    #[darling(default, with = arguments::flag, map = Some)]
    optional: Option<Span>,
}

fn slice(attr: &Attribute, ty: &Type) -> Result<(Role, Vec<Claim>)> {
    let Slice { len: len @ Some(_), written, optional } = arguments::read(attr)? else {
        return Err(Error::new_spanned(attr, "name the length parameter: #[slice(len = n)]"));
    };
    if pointee(ty).is_none() {
        return Err(Error::new_spanned(
            ty,
            "#[slice] needs a type written as `*const T` or `*mut T`",
        ));
    }
    Ok((Role::Slice { optional: optional.is_some() }, Claim::sizes(len, written)))
}

/// Its keys are the fields of the user's struct, so no list of them is known.
fn stamp(attr: &Attribute) -> Result<Vec<(Ident, Expr)>> {
    let usage = || Error::new_spanned(attr, "name a field and its value: #[stamp(version = 2)]");
    let items = arguments::items(attr).ok().filter(|items| !items.is_empty()).ok_or_else(usage)?;
    let field = |item: NestedMeta| match item {
        NestedMeta::Meta(Meta::NameValue(pair)) => {
            Some((pair.path.get_ident()?.clone(), pair.value))
        }
        _ => None,
    };
    items.into_iter().map(|item| field(item).ok_or_else(usage)).collect()
}
