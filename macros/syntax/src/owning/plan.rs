//! What stands inside `call(...)`: the C calls, and the meaning of each argument.

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprCall, ExprPath, ExprStruct, Ident, Result};

use super::handle::mentions;
use super::refuse;
use crate::arguments::ungroup;

/// The calls that make up a method.
#[derive(Default)]
pub struct Plan {
    /// The steps in order. Each lists its alternatives, of which the first available one is made.
    pub steps: Vec<Vec<Invocation>>,
    /// `Self { .. }`, which gives a new value its own fields.
    pub fields: Option<ExprStruct>,
    /// `parent = ...`, for the handles that are returned.
    pub parent: Option<Expr>,
    /// `retry = ...`, the status for a short array.
    pub retry: Option<Expr>,
    /// `synchronizes`
    pub synchronizes: bool,
}

/// One call of a C function.
pub struct Invocation {
    /// The function.
    pub function: ExprPath,
    /// Its arguments, each with the place where it was written.
    pub arguments: Vec<(Argument, Span)>,
    /// `out = function(..)`: its value is the first output.
    pub returns_output: bool,
    /// Where its parentheses stand.
    pub span: Span,
}

/// What is passed for one C parameter.
pub enum Argument {
    /// `self`
    Receiver,
    /// `self.into_raw()`
    Consumed,
    /// One of the method's parameters.
    Parameter(Ident),
    /// It is passed as it is, and so takes the C parameter's type.
    Literal(Expr),
    /// Any other expression.
    Expression(Expr),
    /// One that reads a parameter which is also passed, and so has to be evaluated before that is.
    Measure(Expr),
    /// `out`, or `out = start`
    Out(Option<Expr>),
    /// `out[size]`
    Array(Size),
    /// `out[..]`
    List,
    /// `out.len()`
    Capacity,
    /// `out.count()`
    Count,
    /// `workspace[size]`
    Workspace(Size),
    /// `workspace.len()`
    WorkspaceSize,
    /// An attribute's `value`.
    Value,
}

/// What stands in the brackets of `out[...]` or `workspace[...]`.
pub enum Size {
    /// An expression.
    Given(Expr),
    /// A call with one `out`.
    Asked(Box<Invocation>),
}

impl Argument {
    /// Whether it adds to what the method returns.
    pub fn is_output(&self) -> bool {
        matches!(self, Self::Out(_) | Self::Array(_) | Self::List)
    }
}

impl Plan {
    pub(super) fn read(parts: impl IntoIterator<Item = Expr>, names: &[Ident]) -> Result<Self> {
        let mut plan = Self::default();
        for part in parts {
            match ungroup(&part) {
                Expr::Struct(fields) => plan.fields = Some(fields.clone()),
                Expr::Assign(pair) if is_word(&pair.left, "parent") => {
                    plan.parent = Some((*pair.right).clone());
                }
                Expr::Assign(pair) if is_word(&pair.left, "retry") => {
                    plan.retry = Some((*pair.right).clone());
                }
                word if is_word(word, "synchronizes") => plan.synchronizes = true,
                step => plan.steps.push(alternatives(step, names)?),
            }
        }
        let has_list = plan.invocations().any(|call| call.has(|it| matches!(it, Argument::List)));
        match &plan.retry {
            Some(retry) if !has_list => refuse(retry.span(), "`retry` needs an `out[..]`"),
            _ => Ok(plan),
        }
    }

    /// Every call, apart from those that ask for a size.
    pub fn invocations(&self) -> impl Iterator<Item = &Invocation> {
        self.steps.iter().flatten()
    }
}

fn alternatives(step: &Expr, names: &[Ident]) -> Result<Vec<Invocation>> {
    match ungroup(step) {
        Expr::Binary(either) if matches!(either.op, BinOp::Or(_)) => {
            let mut all = alternatives(&either.left, names)?;
            all.extend(alternatives(&either.right, names)?);
            Ok(all)
        }
        Expr::Assign(pair) if is_word(&pair.left, "out") => {
            let calls = alternatives(&pair.right, names)?.into_iter();
            Ok(calls.map(|call| Invocation { returns_output: true, ..call }).collect())
        }
        Expr::Call(call) => Ok(vec![Invocation::read(call, names)?]),
        other => refuse(
            other.span(),
            "expected a call such as `function(self, out)`, or `Self { .. }`, `parent = ...`, \
             `retry = ...` or `synchronizes`",
        ),
    }
}

impl Invocation {
    /// `names` are the method's parameters, which hide our own words.
    pub(super) fn read(call: &ExprCall, names: &[Ident]) -> Result<Self> {
        let passed = Vec::from_iter(call.args.iter().filter_map(|it| parameter(it, names)));
        let read = |expr: &Expr| Ok((argument(ungroup(expr), names, &passed)?, expr.span()));
        let invocation = Self {
            function: function((*call.func).clone())?,
            arguments: call.args.iter().map(read).collect::<Result<_>>()?,
            returns_output: false,
            span: call.paren_token.span.join(),
        };
        invocation.check().map(|()| invocation)
    }

    /// Whether any argument is `wanted`.
    pub fn has(&self, wanted: impl Fn(&Argument) -> bool) -> bool {
        self.arguments.iter().any(|(argument, _)| wanted(argument))
    }

    /// How many values it gives.
    pub fn outputs(&self) -> usize {
        let written = self.arguments.iter().filter(|(argument, _)| argument.is_output());
        written.count() + usize::from(self.returns_output)
    }

    fn check(&self) -> Result<()> {
        use Argument::{Array, Capacity, Count, List, Workspace, WorkspaceSize};
        let count = |wanted: fn(&Argument) -> bool| {
            self.arguments.iter().filter(|(argument, _)| wanted(argument)).count()
        };
        let arrays = count(|it| matches!(it, Array(_) | List));
        let workspaces = count(|it| matches!(it, Workspace(_)));
        let counts = count(|it| matches!(it, Count));
        for (argument, span) in &self.arguments {
            let problem = match argument {
                Capacity | Count if arrays != 1 => "this needs exactly one `out[...]` to measure",
                Count if counts > 1 => "a call has one `out.count()` at most",
                List if counts == 0 => "`out[..]` needs an `out.count()`, which tells its length",
                List if self.returns_output => "`out[..]` cannot be combined with `out = ...`",
                WorkspaceSize if workspaces == 0 => "there is no `workspace[...]` to measure",
                Workspace(_) if workspaces > 1 => "a call has one workspace at most",
                _ => continue,
            };
            return refuse(*span, problem);
        }
        Ok(())
    }
}

fn argument(expr: &Expr, names: &[Ident], passed: &[&Ident]) -> Result<Argument> {
    let is_ours = |expr: &Expr, word| is_word(expr, word) && parameter(expr, names).is_none();
    if let Some(name) = parameter(expr, names) {
        return Ok(Argument::Parameter(name.clone()));
    }
    Ok(match expr {
        _ if is_word(expr, "self") => Argument::Receiver,
        _ if is_word(expr, "out") => Argument::Out(None),
        Expr::Assign(pair) if is_ours(&pair.left, "out") => {
            Argument::Out(Some((*pair.right).clone()))
        }
        Expr::Index(array) if is_ours(&array.expr, "out") => match &*array.index {
            Expr::Range(range) if range.start.is_none() && range.end.is_none() => Argument::List,
            index => Argument::Array(size(index, names)?),
        },
        Expr::Index(array) if is_ours(&array.expr, "workspace") => {
            Argument::Workspace(size(&array.index, names)?)
        }
        Expr::MethodCall(call) if is_ours(&call.receiver, "out") => match &call.method {
            method if method == "len" => Argument::Capacity,
            method if method == "count" => Argument::Count,
            method => return refuse(method.span(), "`out` has only `len()` and `count()`"),
        },
        Expr::MethodCall(call) if is_ours(&call.receiver, "workspace") && call.method == "len" => {
            Argument::WorkspaceSize
        }
        Expr::MethodCall(call) if is_word(&call.receiver, "self") && call.method == "into_raw" => {
            Argument::Consumed
        }
        Expr::Lit(literal) if matches!(literal.lit, syn::Lit::Int(_) | syn::Lit::Float(_)) => {
            Argument::Literal(expr.clone())
        }
        _ if passed.iter().any(|name| mentions(expr.to_token_stream(), name)) => {
            Argument::Measure(expr.clone())
        }
        _ => Argument::Expression(expr.clone()),
    })
}

fn size(expr: &Expr, names: &[Ident]) -> Result<Size> {
    let call = match ungroup(expr) {
        Expr::Call(call) if call.args.iter().any(|it| is_word(it, "out")) => call,
        _ => return Ok(Size::Given(expr.clone())),
    };
    match Invocation::read(call, names)? {
        query if query.outputs() == 1 => Ok(Size::Asked(Box::new(query))),
        query => refuse(query.span, "a call that asks for a size has one `out`"),
    }
}

fn parameter<'a>(expr: &'a Expr, names: &[Ident]) -> Option<&'a Ident> {
    let Expr::Path(path) = ungroup(expr) else { return None };
    path.path.get_ident().filter(|name| names.contains(name))
}

pub(super) fn is_word(expr: &Expr, word: &str) -> bool {
    matches!(ungroup(expr), Expr::Path(path) if path.path.is_ident(word))
}

pub(super) fn function(expr: Expr) -> Result<ExprPath> {
    match ungroup(&expr) {
        Expr::Path(path) => Ok(path.clone()),
        other => refuse(other.span(), "name a function that `#[cuda_api]` has declared"),
    }
}
