//! The forms that derive owning types: a struct that holds a handle, and an `impl` block.

mod attribute;
mod destructor;
mod handle;
pub(crate) mod keys;
mod member;
mod method;
mod plan;
mod words;

use proc_macro2::{Span, TokenStream};
use syn::{Error, Item, Result};

pub use self::attribute::AttributeConst;
pub use self::destructor::{Destructor, DestructorArgument};
pub use self::handle::{HandleType, OwnField, ParentType, Waits};
pub use self::member::{Member, Methods};
pub use self::method::Method;
pub use self::plan::{Argument, Invocation, Plan, Size};
pub use self::words::mentions;
use crate::mistakes::Mistakes;

/// What stands under the attribute. As much of it as could be read is kept beside the mistakes, so
/// that its users add no errors of their own.
pub enum Form {
    /// `#[cuda_api(handle = ...)] struct`
    Handle(Box<HandleType>),
    /// `#[cuda_api] impl`
    Methods(Box<Methods>),
}

/// Parses a struct or an `impl` block, and gives `None` for any other item.
pub fn parse(args: &TokenStream, item: &TokenStream) -> Option<(Form, Result<()>)> {
    if !is_struct_or_impl(item) {
        return None;
    }
    let mut mistakes = Mistakes::default();
    let form = match syn::parse2(item.clone()).ok()? {
        Item::Struct(item) => handle::parse(args.clone(), item, &mut mistakes),
        Item::Impl(item) => member::parse(args.clone(), item, &mut mistakes),
        _ => return None,
    };
    Some((form, mistakes.finish()))
}

/// Spares an extern block, which may hold thousands of functions, a second parse.
fn is_struct_or_impl(item: &TokenStream) -> bool {
    let words = item.clone().into_iter().filter_map(|token| match token {
        proc_macro2::TokenTree::Ident(word) => Some(word.to_string()),
        _ => None,
    });
    let kind = words.into_iter().find(|word| ["struct", "impl", "fn"].contains(&word.as_str()));
    kind.is_some_and(|kind| kind != "fn")
}

fn refuse<T>(span: Span, message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(span, message))
}
