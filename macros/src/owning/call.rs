//! The statements for one call of a C function.

use cuda_api_syntax::owning::{Argument, Invocation, Size};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Path};

use super::tokens::{blaming, ends, rename, respan};
use crate::marshal::{label, local};

/// What the calls of one method have in common.
pub(super) struct Scope<'a> {
    pub(super) krate: &'a Path,
    /// References to what the call runs in. The first that has a context decides.
    pub(super) owners: Vec<TokenStream>,
    /// A shared reference to what `self` stands for.
    pub(super) receiver: Option<TokenStream>,
    /// The variable that takes the place of `self` in expressions, where there is no real one.
    pub(super) stand_in: Option<Ident>,
    /// The parameter that is the call's stream.
    pub(super) stream: Option<Ident>,
    /// The parameters that are borrowed anew for each use, and how. The first entry of a name counts.
    pub(super) borrows: Vec<(Ident, TokenStream)>,
    pub(super) retry: Option<&'a Expr>,
    pub(super) synchronizes: bool,
    /// Whether an attribute's value, which is in `__attribute`, is on its way into C.
    pub(super) is_setter: bool,
}

/// A value that a call has left in a variable.
pub(super) enum Output {
    Value(Ident),
    Array(Ident),
    /// An array, and the number of its elements that were written.
    Counted(Ident, Ident),
    /// It is a `Vec` or a `String` already.
    List(Ident),
}

/// A call's statements so far, and its outputs.
pub(super) struct Statements {
    pub(super) tokens: TokenStream,
    pub(super) outputs: Vec<Output>,
}

/// The variable that holds the runtime's `Call`.
pub(super) fn variable() -> Ident {
    local("__call")
}

impl Scope<'_> {
    /// The statements that make the call, and return from the method if it fails. They are unsafe.
    pub(super) fn call(&self, invocation: &Invocation) -> Statements {
        let Invocation { function, arguments, returns_output, span } = invocation;
        let call = variable();
        let (owners, stream) = (&self.owners, self.stream.iter());
        let check = self.synchronizes.then(|| quote!(#call.ensure_context()?;));
        let tokens = quote! {
            let #call = __rt::Call::new::<#function>()#(.within(#owners))* #(.on(#stream))*;
            #check
        };
        let mut statements = Statements { tokens, outputs: Vec::new() };

        let arguments =
            (0..arguments.len()).map(|it| self.argument(invocation, it, &mut statements));
        let arguments = Vec::from_iter(arguments);
        let mut result = quote_spanned!(*span=> #function(#(#arguments),*));
        if invocation.has(|argument| matches!(argument, Argument::Consumed)) {
            let receiver = respan(self.receiver.to_token_stream(), function.span());
            result = quote!(__rt::consume(#call, #receiver, || #result));
        }
        let result = self.enter(invocation, result);

        let list = statements.outputs.iter().find_map(|output| match output {
            Output::List(name) => Some(name.clone()),
            _ => None,
        });
        let statement = if let Some(list) = list {
            let [first, capacity, count] = ["__first", "__capacity", "__count"].map(local);
            let retry = match self.retry {
                Some(status) => quote_spanned!(status.span()=> __rt::retry(#status)),
                None => quote!([(); 0]),
            };
            quote! {
                let #list = __rt::fetch_list(#call.symbol(), &#retry, |#first, #capacity, #count| #result)?;
            }
        } else if *returns_output {
            let value = local("__value");
            statements.outputs.insert(0, Output::Value(value.clone()));
            quote!(let #value = #result?;)
        } else {
            quote_spanned!(blaming(function.span())=> let __done = #result?; __rt::nothing(__done);)
        };
        statements.tokens.extend(statement);
        statements
    }

    /// Puts `call` inside its owners, the first of them innermost, and inside its stream.
    fn enter(&self, invocation: &Invocation, call: TokenStream) -> TokenStream {
        let method = if self.synchronizes { quote!(__enter_alone) } else { quote!(enter) };
        // Passing a stream enters it too.
        let is_passed =
            |stream| invocation.has(|it| matches!(it, Argument::Parameter(name) if name == stream));
        let stream = self.stream.iter().filter(|stream| self.synchronizes || !is_passed(*stream));
        let owners = self.owners.iter().cloned().chain(stream.map(ToTokens::to_token_stream));
        owners.fold(call, |call, owner| quote!(__rt::Parent::#method(#owner, || #call)))
    }

    /// Adds what the argument at `index` needs before the call, and gives the C argument.
    fn argument(
        &self,
        invocation: &Invocation,
        index: usize,
        statements: &mut Statements,
    ) -> TokenStream {
        let (ref argument, span) = invocation.arguments[index];
        let array =
            invocation.arguments.iter().position(|(it, _)| matches!(it, Argument::Array(_)));
        let (krate, call) = (self.krate, variable());
        let here = blaming(span);
        let out = |index: usize| format_ident!("__out{index}", span = here);
        let [first, capacity, count, workspace, size] =
            ["__first", "__capacity", "__count", "__workspace", "__size"]
                .map(|it| Ident::new(it, here));
        let pass = |name: &str, value: TokenStream| conversion(name, respan(value, span));
        match argument {
            Argument::Receiver | Argument::Consumed => {
                pass("self", self.receiver.to_token_stream())
            }
            Argument::Parameter(name) => {
                let borrow =
                    self.borrows.iter().find(|(other, _)| other == name).map(|(_, how)| how);
                pass(&label(name), quote!(#borrow #name))
            }
            Argument::Literal(literal) => quote!(#literal),
            Argument::Value => {
                let is_setter = self.is_setter;
                quote_spanned!(here=> __rt::carry::<#is_setter, _, _>(&mut __attribute))
            }
            Argument::Expression(expr) => conversion(&describe(expr), self.expression(expr)),
            Argument::Measure(expr) => {
                let name = local(&format!("__argument{index}"));
                let value = self.expression(expr);
                statements.tokens.extend(quote!(let #name = #value;));
                pass(&describe(expr), quote!(#name))
            }
            Argument::Out(start) => {
                let name = out(index);
                let start = start.as_ref().map(|start| self.expression(start));
                let start = start.unwrap_or_else(|| quote_spanned!(here=> __rt::start()));
                statements.tokens.extend(quote!(let mut #name = #start;));
                statements.outputs.push(Output::Value(name.clone()));
                quote_spanned!(here=> __rt::slot(&mut #name))
            }
            Argument::Array(length) => {
                let (name, length) = (out(index), self.size(length, statements));
                statements.tokens.extend(quote_spanned! {here=>
                    let mut #name = __rt::Buffer::new(#call.symbol(), #length)?;
                });
                statements.outputs.push(match invocation.has(|it| matches!(it, Argument::Count)) {
                    true => Output::Counted(name.clone(), count),
                    false => Output::Array(name.clone()),
                });
                quote_spanned!(here=> __rt::elements(#name.as_mut_ptr()))
            }
            Argument::List => {
                statements.outputs.push(Output::List(out(index)));
                quote_spanned!(here=> __rt::elements(#first))
            }
            Argument::Capacity => match array.map(out) {
                Some(array) => pass("out.len()", quote!(#array.len())),
                None => pass("out.len()", quote!(#capacity)),
            },
            Argument::Count => {
                let Some(array) = array.map(out) else { return quote!(#count) };
                statements.tokens.extend(quote!(let mut #count = __rt::start();));
                quote_spanned!(here=> __rt::counter(#call, &mut #count, #array.len())?)
            }
            Argument::Workspace(bytes) => {
                let bytes = self.size(bytes, statements);
                statements.tokens.extend(quote_spanned! {span=>
                    let mut #workspace = #krate::driver::DeviceBuffer::__workspace(#call, #bytes)?;
                    let #size = #workspace.len();
                });
                pass("workspace", quote!(&mut #workspace))
            }
            Argument::WorkspaceSize => pass("workspace.len()", quote!(#size)),
        }
    }

    fn size(&self, size: &Size, statements: &mut Statements) -> TokenStream {
        match size {
            Size::Given(expr) => self.expression(expr),
            Size::Asked(query) => {
                let Statements { tokens, outputs } = self.call(query);
                let (length, names) = (local("__length"), outputs.iter().map(Output::name));
                statements.tokens.extend(quote!(let #length = { #tokens #(#names)* };));
                quote!(#length)
            }
        }
    }

    fn expression(&self, expr: &Expr) -> TokenStream {
        match &self.stand_in {
            Some(stand_in) => rename(quote!(#expr), "self", stand_in),
            None => quote!(#expr),
        }
    }
}

impl Output {
    pub(super) fn name(&self) -> &Ident {
        let (Self::Value(name) | Self::Array(name) | Self::Counted(name, _) | Self::List(name)) =
            self;
        name
    }
}

/// The C argument for `value`. It spans just what `value` does, so that rustc reports a wrong type once.
fn conversion(name: &str, value: TokenStream) -> TokenStream {
    let ([first, last], call) = (ends(&value), variable());
    let function = quote_spanned!(first=> __rt::Call::pass);
    quote_spanned!(last=> #function(#call, #name, #value)?.0)
}

/// How an error names an argument that is an expression.
fn describe(expr: &Expr) -> String {
    quote!(#expr).to_string().replace(' ', "")
}
