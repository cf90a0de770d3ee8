//! The value of `destroy`.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, Member, Result};

use super::refuse;
use super::words::{function, is_word, mentions};
use crate::arguments::ungroup;

/// The call that destroys a handle.
pub struct Destructor {
    /// The function.
    pub function: ExprPath,
    /// Its arguments.
    pub arguments: Vec<DestructorArgument>,
}

/// What is passed for one of a destructor's parameters.
pub enum DestructorArgument {
    /// `self`
    Handle,
    /// `parent`, `parent.0` or `parent.1`, which stands for its raw handle.
    Parent(Expr),
    /// Any other expression.
    Other(Expr),
}

impl Destructor {
    /// `parents` is how many of them the handle has.
    pub(super) fn read(value: &Expr, parents: usize) -> Result<Self> {
        let Expr::Call(call) = ungroup(value) else {
            let arguments = vec![DestructorArgument::Handle];
            return Ok(Self { function: function(value)?, arguments });
        };
        if call.args.iter().filter(|argument| is_word(argument, "self")).count() != 1 {
            return refuse(
                call.paren_token.span.join(),
                "a destructor takes the handle once, as `self`",
            );
        }
        let arguments = call.args.iter().map(|expr| argument(ungroup(expr), parents));
        Ok(Self { function: function(&call.func)?, arguments: arguments.collect::<Result<_>>()? })
    }
}

fn argument(expr: &Expr, parents: usize) -> Result<DestructorArgument> {
    let is_half = matches!(expr, Expr::Field(field)
        if is_word(&field.base, "parent") && matches!(field.member, Member::Unnamed(_)));
    let parent = Ident::new("parent", expr.span());
    Ok(match parents {
        _ if is_word(expr, "self") => DestructorArgument::Handle,
        0 if mentions(expr.to_token_stream(), &parent) => {
            return refuse(expr.span(), "this handle has no parent: name one with `parent = ...`");
        }
        1 if is_word(expr, "parent") => DestructorArgument::Parent(expr.clone()),
        2 if is_word(expr, "parent") => {
            return refuse(
                expr.span(),
                "this handle has two parents: pass `parent.0` or `parent.1`",
            );
        }
        2 if is_half => DestructorArgument::Parent(expr.clone()),
        _ => DestructorArgument::Other(expr.clone()),
    })
}
