//! `#[cuda_api(handle = ...)]` on a struct.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, Field, Fields, Ident, ItemStruct, Lifetime, Meta, Path, Result, Token, Type,
    parse_quote_spanned,
};

use super::destructor::Destructor;
use super::keys::{each_key, group, unknown, value};
use super::words::mentions;
use super::{Form, refuse};
use crate::ffi::ungroup;
use crate::mistakes::Mistakes;

const PROMISES: [&str; 5] = ["destroy", "Send", "Sync", "never_waits", "never_synchronizes"];
const KEYS: [&str; 6] = ["handle", "parent", "shared", "without", "unsafe", "crate"];
const OPTIONAL: [&str; 6] = ["as_raw", "into_raw", "from_raw", "borrow_raw", "Debug", "Argument"];

/// A type that holds a handle.
pub struct HandleType {
    /// The struct as it was written, without its fields.
    pub item: ItemStruct,
    /// Those fields.
    pub fields: Vec<OwnField>,
    /// The C type.
    pub raw: Type,
    /// None, one or two.
    pub parents: Vec<ParentType>,
    /// Where `unsafe(...)` stands, if anything is promised.
    pub promise: Option<Span>,
    /// The value of `destroy`.
    pub destructor: Option<Destructor>,
    /// The most that the destructor waits for.
    pub waits: Waits,
    /// Whether `Send` is promised.
    pub is_send: bool,
    /// Whether `Sync` is promised.
    pub is_sync: bool,
    /// Whether clones share the handle.
    pub is_shared: bool,
    /// The methods and traits that are not to be derived.
    pub without: Vec<Ident>,
    /// The path of the `cuda_api` crate, if given.
    pub krate: Option<Path>,
}

/// A field beside the handle.
pub struct OwnField {
    /// The field, without `#[default]`.
    pub field: Field,
    /// Its value wherever none is given.
    pub default: Option<Expr>,
}

/// What a handle lives in.
pub struct ParentType {
    /// Its type.
    pub ty: Type,
    /// For how long it is borrowed, unless it is cloned.
    pub lifetime: Option<Lifetime>,
}

/// The most that a destructor waits for.
#[derive(Clone, Copy, Default)]
pub enum Waits {
    /// `never_waits`
    Never,
    /// `never_synchronizes`
    ForStreams,
    /// Nothing is promised.
    #[default]
    Unknown,
}

#[derive(Default)]
struct Keys {
    raw: Option<Type>,
    parent: Option<Type>,
    promise: Option<Span>,
    destructor: Option<Expr>,
    waits: Option<(Waits, Span)>,
    is_send: bool,
    is_sync: bool,
    shared: Option<Span>,
    without: Vec<Ident>,
    krate: Option<Path>,
}

impl Keys {
    fn read(&mut self, key: &Ident, input: ParseStream<'_>) -> Result<()> {
        match key.to_string().as_str() {
            "handle" => self.raw = Some(value(key, input)?),
            "parent" => self.parent = Some(value(key, input)?),
            "crate" => self.krate = Some(value(key, input)?),
            "shared" => self.shared = Some(key.span()),
            "without" => self.without = without(group(key, input)?)?,
            "unsafe" => {
                self.promise = Some(key.span());
                each_key(group(key, input)?, &PROMISES, |key, input| self.promise(key, input))?;
            }
            _ => {
                let message =
                    format!("the compiler cannot check `{key}`: promise it inside `unsafe(...)`");
                return self.promise(key, input).and(refuse(key.span(), message));
            }
        }
        Ok(())
    }

    fn promise(&mut self, key: &Ident, input: ParseStream<'_>) -> Result<()> {
        match key.to_string().as_str() {
            "destroy" => self.destructor = Some(value(key, input)?),
            "Send" => self.is_send = true,
            "Sync" => self.is_sync = true,
            _ if self.waits.is_some() => {
                return refuse(key.span(), "`never_waits` implies `never_synchronizes`: keep one");
            }
            "never_waits" => self.waits = Some((Waits::Never, key.span())),
            _ => self.waits = Some((Waits::ForStreams, key.span())),
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        if let (Some((_, span)), None) = (self.waits, &self.destructor) {
            return refuse(span, "this describes a destructor, and there is no `destroy`");
        }
        match self.shared {
            Some(span) if self.is_send != self.is_sync => refuse(
                span,
                "clones use and drop a `shared` handle on any thread that has one: \
                    promise both `Send` and `Sync`, or neither",
            ),
            _ => Ok(()),
        }
    }
}

pub(super) fn parse(args: TokenStream, mut item: ItemStruct, mistakes: &mut Mistakes) -> Form {
    let (mut keys, known) = (Keys::default(), [&KEYS[..], &PROMISES].concat());
    let read = each_key(args, &known, |key, input| keys.read(key, input));
    let read = read.and_then(|()| keys.check());
    let unnamed = "name the C type that this struct holds: `#[cuda_api(handle = ...)]`";
    let raw = match (keys.raw, read) {
        (Some(raw), read) => {
            mistakes.note(read);
            raw
        }
        (None, read) => {
            let mistake = read.err().unwrap_or_else(|| Error::new(item.ident.span(), unnamed));
            // Inside the type, the error silences most of what would follow from the lack of one.
            let error = mistake.into_compile_error();
            Type::Verbatim(quote!([(); #error]))
        }
    };
    let fields = own_fields(&mut item, mistakes);
    item.fields = Fields::Unit;
    let parents = keys.parent.map(|parent| parents(&parent, &item, &fields, mistakes));
    let parents = parents.unwrap_or_default();
    let destructor = keys.destructor.map(|value| Destructor::read(&value, parents.len()));
    Form::Handle(Box::new(HandleType {
        destructor: destructor.and_then(|destructor| mistakes.note(destructor)),
        parents,
        item,
        fields,
        raw,
        promise: keys.promise,
        waits: keys.waits.map(|(waits, _)| waits).unwrap_or_default(),
        is_send: keys.is_send,
        is_sync: keys.is_sync,
        is_shared: keys.shared.is_some(),
        without: keys.without,
        krate: keys.krate,
    }))
}

fn without(list: TokenStream) -> Result<Vec<Ident>> {
    let names = Vec::from_iter(Punctuated::<Ident, Token![,]>::parse_terminated.parse2(list)?);
    match names.iter().find(|name| !OPTIONAL.iter().any(|known| *name == known)) {
        Some(name) => Err(unknown("item", name, &OPTIONAL)),
        None => Ok(names),
    }
}

fn own_fields(item: &mut ItemStruct, mistakes: &mut Mistakes) -> Vec<OwnField> {
    if let Fields::Unnamed(fields) = &item.fields {
        mistakes.add(Error::new(fields.span(), "give these fields names, beside the handle's"));
        return Vec::new();
    }
    let own = item.fields.iter_mut().filter_map(|field| {
        let defaults = field.attrs.extract_if(.., |attr| attr.path().is_ident("default"));
        let default = Vec::from_iter(defaults).pop().and_then(|attr| match &attr.meta {
            Meta::Path(_) => {
                Some(parse_quote_spanned!(attr.span()=> ::core::default::Default::default()))
            }
            _ => mistakes.note(attr.parse_args()),
        });
        if let Some(name) = field.ident.as_ref().filter(|name| *name == "handle") {
            mistakes.add(Error::new(name.span(), "the attribute adds a field of this name"));
            return None;
        }
        if let Some(cfg) = field.attrs.iter().find(|attr| attr.path().is_ident("cfg")) {
            mistakes.add(Error::new_spanned(cfg, "put the condition on the field's type instead"));
        }
        Some(OwnField { field: field.clone(), default })
    });
    own.collect()
}

/// A parent is borrowed if it is written as a reference, or if nothing else uses the struct's lifetime.
fn parents(
    parent: &Type,
    item: &ItemStruct,
    fields: &[OwnField],
    mistakes: &mut Mistakes,
) -> Vec<ParentType> {
    let types = fields.iter().map(|own| &own.field.ty).chain([parent]);
    let used: TokenStream = types.map(ToTokens::to_token_stream).collect();
    let mut lifetimes = item.generics.lifetimes().map(|parameter| &parameter.lifetime);
    let spare = lifetimes.find(|lifetime| !mentions(used.clone(), &lifetime.ident));
    let types = match ungroup(parent) {
        Type::Tuple(tuple) => {
            if tuple.elems.len() != 2 {
                mistakes.add(Error::new(tuple.span(), "name one parent, or a pair of them"));
            }
            Vec::from_iter(tuple.elems.iter().take(2))
        }
        one => vec![one],
    };
    let read = |ty: &Type| match ungroup(ty) {
        Type::Reference(reference) => {
            let span = reference.and_token.span;
            let lifetime = reference.lifetime.clone().unwrap_or_else(|| {
                mistakes.add(Error::new(span, "name the struct's lifetime here: `&'a`"));
                spare.cloned().unwrap_or_else(|| Lifetime::new("'static", span))
            });
            ParentType { ty: (*reference.elem).clone(), lifetime: Some(lifetime) }
        }
        ty => ParentType { ty: ty.clone(), lifetime: spare.cloned() },
    };
    types.into_iter().map(read).collect()
}
