//! What can be told about a C type from its spelling. The compiler's FFI lint judges the rest.

use quote::ToTokens;
use syn::{Error, FnArg, PointerMutability, Result, ReturnType, Signature, Type, TypePath};

/// Looks through parentheses, and the invisible group around a `macro_rules!` fragment.
/// The type without the brackets that a macro or its author put around it.
pub fn ungroup(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungroup(&group.elem),
        Type::Paren(paren) => ungroup(&paren.elem),
        other => other,
    }
}

fn is_named(ty: &Type, names: &[&str]) -> bool {
    let Type::Path(path) = ungroup(ty) else {
        return false;
    };
    let last = path.path.segments.last();
    last.is_some_and(|last| names.contains(&last.ident.to_string().as_str()))
}

/// The target of a raw pointer, and whether the pointer is `*mut`.
pub fn pointee(ty: &Type) -> Option<(&Type, bool)> {
    match ungroup(ty) {
        Type::Ptr(ptr) => Some((&ptr.elem, matches!(ptr.mutability, PointerMutability::Mut(_)))),
        _ => None,
    }
}

/// The `T` of a `[T; N]`.
pub fn array_element(ty: &Type) -> Option<&Type> {
    match ungroup(ty) {
        Type::Array(array) => Some(&array.elem),
        _ => None,
    }
}

/// Whether this is certainly Rust's `Vec` or `String`. C libraries have types of both names, so a
/// bare name is left to the lint.
fn is_from_std(ty: &Type, name: &str) -> bool {
    let Type::Path(TypePath { path, .. }) = ungroup(ty) else {
        return false;
    };
    is_named(ty, &[name])
        && path.segments.first().is_some_and(|first| {
            first.ident == "std" || first.ident == "alloc" || !first.arguments.is_none()
        })
}

/// Whether an array of this type is bytes to a Rust caller.
pub fn is_byte(ty: &Type) -> bool {
    is_named(ty, &["c_void", "c_char", "c_uchar", "u8"])
}

/// Whether this is `c_void`.
pub fn is_void(ty: &Type) -> bool {
    is_named(ty, &["c_void"])
}

pub(crate) fn is_c_string(ty: &Type) -> bool {
    matches!(pointee(ty), Some((target, false)) if is_named(target, &["c_char"]))
}

pub(crate) fn is_unit(ty: &Type) -> bool {
    matches!(ungroup(ty), Type::Tuple(tuple) if tuple.elems.is_empty())
}

pub(crate) fn is_never(ty: &Type) -> bool {
    matches!(ungroup(ty), Type::Never(_))
}

/// The named types that a signature takes, returns or points to, apart from its own generics.
pub(crate) fn named_types(sig: &Signature) -> Vec<Type> {
    fn innermost(ty: &Type) -> &Type {
        pointee(ty).map_or(ungroup(ty), |(target, _)| innermost(target))
    }
    let inputs = sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(input) => Some(&*input.ty),
        FnArg::Receiver(_) => None,
    });
    let output = match &sig.output {
        ReturnType::Type(_, ty) => Some(&**ty),
        ReturnType::Default => None,
    };
    let is_concrete = |ty: &&Type| match ty {
        Type::Path(ty) => {
            ty.path.segments.iter().all(|segment| segment.arguments.is_none())
                && !sig.generics.type_params().any(|generic| ty.path.is_ident(&generic.ident))
        }
        _ => false,
    };
    inputs.chain(output).map(innermost).filter(is_concrete).cloned().collect()
}

/// The type as a message would write it.
pub(crate) fn spell(ty: &Type) -> String {
    ty.to_token_stream().to_string().replace(" :: ", "::")
}

/// Refuses the Rust types that people reach for first, and says what C has in their place.
pub(crate) fn check(ty: &Type) -> Result<()> {
    const STRING: &str =
        "declare `*const c_char`; on a parameter, #[string] makes the wrapper take `&str`";
    const SLICE: &str =
        "declare a pointer and a length; #[slice(len = n)] makes the wrapper take a slice";
    let target = match ungroup(ty) {
        Type::Reference(reference) => Some(ungroup(&reference.elem)),
        Type::Ptr(pointer) => Some(ungroup(&pointer.elem)),
        _ => None,
    };
    let advice = match (ungroup(ty), target) {
        (_, Some(target)) if is_named(target, &["str", "CStr"]) => STRING,
        (_, Some(Type::Slice(_))) => SLICE,
        (_, Some(Type::TraitObject(_))) | (Type::ImplTrait(_) | Type::Infer(_), _) => {
            "declare the C type, such as a `*mut c_void` or an `extern \"C\" fn`"
        }
        (Type::Array(_), _) => "C passes an array as a pointer: declare one",
        (Type::Tuple(_), _) => "declare a `#[repr(C)]` struct",
        (ty, _) if is_from_std(ty, "String") || is_named(ty, &["CString", "str"]) => STRING,
        (ty, _) if is_from_std(ty, "Vec") => SLICE,
        (ty, _) if is_void(ty) => "`c_void` is only for pointers; leave a `void` out",
        _ => return Ok(()),
    };
    Err(Error::new_spanned(ty, format!("this type cannot cross FFI: {advice}")))
}
