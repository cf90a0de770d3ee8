//! `cfg_attr` and `cfg` inside a declaration.
//!
//! The compiler resolves neither before it hands us a block. A function whose meaning depends on
//! one is therefore split in two, each half under its own `#[cfg]`.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Attribute, FnArg, ForeignItemFn, parse_quote};

use crate::declaration::{is_link_name, is_shared};
use crate::role;

/// Splits `function` until no condition affects what it declares.
pub(crate) fn split(function: ForeignItemFn, variants: &mut Vec<ForeignItemFn>) {
    let Some((site, predicate, attrs)) = first_condition(&function) else {
        return variants.push(function);
    };
    for holds in [true, false] {
        let mut variant = function.clone();
        let replacement = if holds { attrs.clone() } else { Vec::new() };
        match site {
            Site::Function { attr } => drop(variant.attrs.splice(attr..=attr, replacement)),
            Site::Parameter { index, is_cfg: true, .. } if !holds => {
                let inputs = variant.sig.inputs.into_iter().enumerate();
                let kept = inputs.filter(|(position, _)| *position != index);
                variant.sig.inputs = kept.map(|(_, input)| input).collect();
            }
            Site::Parameter { index, attr, .. } => {
                if let FnArg::Typed(parameter) = &mut variant.sig.inputs[index] {
                    parameter.attrs.splice(attr..=attr, replacement);
                }
            }
        }
        variant.attrs.push(if holds {
            parse_quote!(#[cfg(all(#predicate))])
        } else {
            parse_quote!(#[cfg(not(#predicate))])
        });
        split(variant, variants);
    }
}

#[derive(Clone, Copy)]
enum Site {
    Function { attr: usize },
    Parameter { index: usize, attr: usize, is_cfg: bool },
}

fn first_condition(function: &ForeignItemFn) -> Option<(Site, TokenStream, Vec<Attribute>)> {
    for (attr, candidate) in function.attrs.iter().enumerate() {
        if let Some((predicate, attrs)) = cfg_attr(candidate)
            && attrs.iter().any(matters)
        {
            return Some((Site::Function { attr }, predicate, attrs));
        }
    }
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(parameter) = input else {
            continue;
        };
        for (attr, candidate) in parameter.attrs.iter().enumerate() {
            let is_cfg = candidate.path().is_ident("cfg");
            let condition = match candidate.meta.require_list() {
                Ok(list) if is_cfg => Some((list.tokens.clone(), Vec::new())),
                _ => cfg_attr(candidate),
            };
            if let Some((predicate, attrs)) = condition {
                return Some((Site::Parameter { index, attr, is_cfg }, predicate, attrs));
            }
        }
    }
    None
}

/// Whether the attribute is one that we read or copy, and not one for the wrapper alone.
fn matters(attr: &Attribute) -> bool {
    let path = attr.path();
    is_shared(attr)
        || crate::keys::is_cuda_api(path)
        || role::is_role(path)
        || is_link_name(attr)
        || path.is_ident("cfg_attr")
}

/// The predicate and attributes of a well-formed `cfg_attr`; the compiler reports any other.
fn cfg_attr(attr: &Attribute) -> Option<(TokenStream, Vec<Attribute>)> {
    if !attr.path().is_ident("cfg_attr") {
        return None;
    }
    let tokens = Vec::from_iter(attr.meta.require_list().ok()?.tokens.clone());
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    let mut parts = tokens.split(is_comma).filter(|part| !part.is_empty());
    let predicate = parts.next()?.iter().cloned().collect();
    let attrs = parts.map(|part| quote::quote!(#[#(#part)*])).collect();
    Some((predicate, Attribute::parse_outer.parse2(attrs).ok()?))
}
