//! The statements for one call of a C function.

use cuda_api_syntax::owning::{Argument, Invocation, Size};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Path};

use super::promised;
use crate::marshal::{label, local};

/// What the calls of one method have in common.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub(super) krate: &'a Path,
    pub(super) promise: Span,
    /// A reference to what the call runs in.
    pub(super) owner: Option<TokenStream>,
    /// A shared reference to what `self` stands for.
    pub(super) receiver: Option<TokenStream>,
    /// The variable that takes the place of `self` in expressions, where there is no real one.
    pub(super) stand_in: Option<Ident>,
    /// The parameter that is the call's stream.
    pub(super) stream: Option<Ident>,
    /// The parameters that are `&mut`, and so have to be borrowed again for each use.
    pub(super) exclusive: Vec<Ident>,
    pub(super) retry: Option<&'a Expr>,
    pub(super) synchronizes: bool,
    /// The argument for an attribute's value.
    pub(super) value: TokenStream,
}

/// A value that a call has left in a variable.
pub(super) enum Output {
    Value(Ident),
    Array(Ident),
    /// It is a `Vec` or a `String` already.
    List(Ident),
}

/// A call's statements so far, and its outputs.
#[derive(Default)]
pub(super) struct Statements {
    pub(super) tokens: TokenStream,
    pub(super) outputs: Vec<Output>,
    after: TokenStream,
}

/// The variable that holds the runtime's `Call`.
pub(super) fn variable() -> Ident {
    local("__call")
}

impl Scope<'_> {
    /// The statements that make the call, and return from the method if it fails.
    pub(super) fn call(&self, invocation: &Invocation) -> Statements {
        let Invocation { function, arguments, returns_output, span } = invocation;
        let (krate, call) = (self.krate, variable());
        let places = self.stream.iter().map(|stream| quote!(#stream)).chain(self.owner.clone());
        let tokens =
            quote!(let #call = #krate::handle::Call::new::<#function>()#(.within(#places))*;);
        let mut statements = Statements { tokens, ..Statements::default() };

        let array = arguments.iter().position(|(it, _)| matches!(it, Argument::Array(_)));
        let arguments = arguments.iter().enumerate().map(|(index, (argument, span))| {
            self.argument(argument, index, *span, array, &mut statements)
        });
        let arguments = Vec::from_iter(arguments);
        let list = quote_spanned!(*span=> (#(#arguments),*));
        let mut result = self.enter(promised(self.promise, quote!(#function #list)));
        if invocation.has(|argument| matches!(argument, Argument::Consumed)) {
            let receiver = &self.receiver;
            result =
                quote_spanned!(*span=> #krate::__private::consume(#call, #receiver, || #result));
        }

        let list = statements.outputs.iter().find_map(|output| match output {
            Output::List(name) => Some(name.clone()),
            _ => None,
        });
        let statement = if let Some(list) = list {
            let [first, capacity, count] = ["__first", "__capacity", "__count"].map(local);
            let retry = self.retry.map_or_else(|| quote!([(); 0]), |status| quote!([#status]));
            quote! {
                let #list = #krate::__private::fetch_list(#call.symbol(), &#retry, |#first, #capacity, #count| #result)?;
            }
        } else if *returns_output {
            let value = local("__value");
            statements.outputs.insert(0, Output::Value(value.clone()));
            quote!(let #value = #result?;)
        } else {
            quote_spanned!(function.span()=> #krate::__private::nothing(#result?);)
        };
        statements.tokens.extend([statement, std::mem::take(&mut statements.after)]);
        statements
    }

    fn enter(&self, call: TokenStream) -> TokenStream {
        let krate = self.krate;
        let method = if self.synchronizes { quote!(__enter_alone) } else { quote!(enter) };
        let stream = self.stream.as_ref().filter(|_| self.synchronizes).map(|it| quote!(#it));
        match self.owner.clone().into_iter().chain(stream).collect::<Vec<_>>().as_slice() {
            // A closure all the same, so that a refused argument is this call's result.
            [] => quote!(#krate::handle::Parent::enter(&(), || #call)),
            owners => owners.iter().fold(
                call,
                |call, owner| quote!(#krate::handle::Parent::#method(#owner, || #call)),
            ),
        }
    }

    /// Adds what the argument needs before and after the call, and gives the C argument. `array` is
    /// the position of the call's `out[size]`.
    fn argument(
        &self,
        argument: &Argument,
        index: usize,
        span: Span,
        array: Option<usize>,
        statements: &mut Statements,
    ) -> TokenStream {
        let (krate, call) = (self.krate, variable());
        let private = quote!(#krate::__private);
        let out = |index: usize| local(&format!("__out{index}"));
        let [first, capacity, count, workspace, size] =
            ["__first", "__capacity", "__count", "__workspace", "__size"].map(local);
        let pass = |name: &str, value: TokenStream| {
            let value = respan(value, span);
            quote_spanned!(span=> #call.pass(#name, #value)?.0)
        };
        let slot = |name: &Ident| quote_spanned!(span=> #private::slot(&mut #name));
        match argument {
            Argument::Receiver | Argument::Consumed => {
                pass("self", self.receiver.to_token_stream())
            }
            Argument::Parameter(name) if self.exclusive.contains(name) => {
                pass(&label(name), quote!(&mut *#name))
            }
            Argument::Parameter(name) => pass(&label(name), quote!(#name)),
            Argument::Literal(literal) => quote!(#literal),
            Argument::Value => respan(self.value.clone(), span),
            Argument::Expression(expr) => {
                let (name, expr) = (describe(expr), self.expression(expr));
                quote_spanned!(span=> #call.pass(#name, #expr)?.0)
            }
            Argument::Measure(expr) => {
                let name = local(&format!("__argument{index}"));
                let value = promised(self.promise, self.expression(expr));
                statements.tokens.extend(quote!(let #name = #value;));
                pass(&describe(expr), quote!(#name))
            }
            Argument::Out(start) => {
                let name = out(index);
                let start = start.as_ref().map(|start| self.expression(start));
                let start = start.unwrap_or_else(|| quote_spanned!(span=> #private::start()));
                statements.tokens.extend(quote!(let mut #name = #start;));
                statements.outputs.push(Output::Value(name.clone()));
                slot(&name)
            }
            Argument::Array(capacity) => {
                let (name, capacity) = (out(index), self.size(capacity));
                statements.tokens.extend(quote! {
                    let mut #name = #private::Buffer::new(#call.symbol(), #capacity)?;
                });
                statements.outputs.push(Output::Array(name.clone()));
                quote_spanned!(span=> #private::elements(#name.as_mut_ptr()))
            }
            Argument::List => {
                statements.outputs.push(Output::List(out(index)));
                quote_spanned!(span=> #private::elements(#first))
            }
            Argument::Capacity => match array.map(out) {
                Some(array) => pass("out.len()", quote!(#array.len())),
                None => pass("out.len()", quote!(#capacity)),
            },
            Argument::Count => {
                let Some(array) = array.map(out) else { return respan(quote!(#count), span) };
                statements.tokens.extend(quote!(let mut #count = #private::start();));
                statements.after.extend(quote!(let #array = #array.keep(#call.symbol(), #count)?;));
                quote_spanned!(span=> #private::counter(#call, &mut #count, #array.len())?)
            }
            Argument::Workspace(bytes) => {
                let bytes = self.size(bytes);
                statements.tokens.extend(quote_spanned! {span=>
                    let mut #workspace = #krate::driver::DeviceBuffer::__workspace(#call, #bytes)?;
                    let #size = #workspace.len();
                });
                pass("workspace", quote!(&mut #workspace))
            }
            Argument::WorkspaceSize => pass("workspace.len()", quote!(#size)),
        }
    }

    fn size(&self, size: &Size) -> TokenStream {
        match size {
            Size::Given(expr) => promised(self.promise, self.expression(expr)),
            Size::Asked(query) => {
                let Statements { tokens, outputs, .. } = self.call(query);
                let names = outputs.iter().map(Output::name);
                quote!({ #tokens #(#names)* })
            }
        }
    }

    pub(super) fn expression(&self, expr: &Expr) -> TokenStream {
        match &self.stand_in {
            Some(stand_in) => rename(quote!(#expr), "self", stand_in),
            None => quote!(#expr),
        }
    }
}

impl Output {
    pub(super) fn name(&self) -> &Ident {
        let (Self::Value(name) | Self::Array(name) | Self::List(name)) = self;
        name
    }
}

/// How an error names an argument that is an expression.
fn describe(expr: &Expr) -> String {
    quote!(#expr).to_string().replace(' ', "")
}

/// Replaces the variable `from`, but not the same word at the start of a path.
pub(super) fn rename(tokens: TokenStream, from: &str, to: &Ident) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let is = |index: usize, wanted: char| matches!(tokens.get(index), Some(TokenTree::Punct(it)) if it.as_char() == wanted);
    let renamed = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Ident(word) if word == from && !is(index + 1, ':') => {
            Ident::new(&to.to_string(), to.span().located_at(word.span())).into()
        }
        TokenTree::Group(group) => {
            let mut renamed = Group::new(group.delimiter(), rename(group.stream(), from, to));
            renamed.set_span(group.span());
            renamed.into()
        }
        other => other.clone(),
    });
    renamed.collect()
}

/// Makes errors in `tokens` point to `span`. Names still mean what they did.
pub(super) fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|mut token| {
        match &token {
            TokenTree::Ident(name) if name.to_string().starts_with("__") || name == "self" => {
                token.set_span(name.span().located_at(span));
            }
            TokenTree::Ident(_) => {}
            _ => token.set_span(span),
        }
        token
    });
    moved.collect()
}
