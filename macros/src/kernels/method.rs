//! The method that launches one kernel.

use cuda_api_syntax::kernels::{Dimension, Kernel, Length, Parameter, Passing, Shapes, Size};
use cuda_api_syntax::{is_void, pointee};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::marshal::{label, local};

struct Method<'a> {
    krate: &'a Path,
    private: TokenStream,
    launch: Ident,
    inputs: Vec<TokenStream>,
    /// Statements that turn buffers and views into pointers, and scalars into their values.
    pointers: TokenStream,
    /// For each scalar that a graph can set, its position and which parameter it is.
    settable: Vec<TokenStream>,
    lengths: TokenStream,
    checks: TokenStream,
}

pub(super) fn expand(kernel: &Kernel, index: usize, krate: &Path) -> TokenStream {
    let Kernel { attrs, vis, ident, promise, shapes, parameters, .. } = kernel;
    let Some(parameters) = parameters else { return TokenStream::new() };
    let mut method = Method {
        krate,
        private: quote!(#krate::driver::__declared),
        launch: local("__launch"),
        inputs: Vec::new(),
        pointers: TokenStream::new(),
        settable: Vec::new(),
        lengths: TokenStream::new(),
        checks: TokenStream::new(),
    };
    let arguments =
        Vec::from_iter((0..parameters.len()).map(|it| method.parameter(it, parameters)));
    method.shapes(shapes);

    let Method { launch, inputs, pointers, settable, lengths, checks, .. } = method;
    let is_view = |it: &Parameter| matches!(it.passing, Passing::View { .. });
    let has_memory = |it: &&Parameter| is_view(it) || matches!(it.passing, Passing::Object { .. });
    let views = parameters.iter().filter(has_memory).map(|it| &it.name);
    let lifetime = parameters.iter().any(is_view).then(|| quote!(<'view>));
    let start = quote!(#launch.start(&mut [#(#arguments),*], &[#(&#views),*], &[#(#settable),*]));
    // With the span of `safe`, the promise is one that `forbid(unsafe_code)` sees.
    let start = quote_spanned!(promise.unwrap_or_else(Span::call_site)=> unsafe { #start });
    let unsafety = promise.is_none().then(|| quote!(unsafe));
    let (stream, config, index) =
        (local("stream"), local("config"), Literal::usize_unsuffixed(index));
    quote! {
        #(#attrs)*
        #[allow(non_snake_case, clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)]
        #[inline]
        #vis #unsafety fn #ident #lifetime(
            &self,
            #stream: &#krate::driver::Stream,
            #config: #krate::driver::LaunchConfig,
            #(#inputs),*
        ) -> #krate::Result<()> {
            let #launch = self.kernels.launch(#index, #stream, &#config);
            #pointers
            #lengths
            #checks
            #start
        }
    }
}

impl Method<'_> {
    /// Adds what the parameter at `index` needs, and gives its argument.
    fn parameter(&mut self, index: usize, all: &[Parameter]) -> TokenStream {
        let parameter @ Parameter { name, ty, passing } = &all[index];
        let (krate, private, launch) = (self.krate, &self.private, &self.launch);
        let (text, value) =
            (label(name), quote_spanned!(ty.span()=> #private::value::<#ty>(&#name)));
        match passing {
            Passing::Value => self.inputs.push(quote!(#name: #ty)),
            Passing::Settable => {
                // The name is moved and not rebound, so no length can come to depend on the value.
                let [value, identity] =
                    ["__value", "__parameter"].map(|it| local(&format!("{it}{index}")));
                let scalar = quote!(#krate::driver::Scalar);
                self.inputs.push(quote!(#name: impl #scalar<#ty>));
                self.pointers
                    .extend(quote!(let (#value, #identity) = #scalar::<#ty>::__split(#name);));
                self.settable.push(quote!((#index, #identity)));
                return quote_spanned!(ty.span()=> #private::value::<#ty>(&#value));
            }
            Passing::Object { target, is_mut } => {
                let value = local(&format!("__value{index}"));
                self.inputs.push(quote!(#name: #ty));
                // With the span of the signature's use, rustc reports a wrong type once.
                let object = quote_spanned!(target.span()=> <#target as #private::KernelObject>::__object(#name));
                let object = quote!(#launch.object(#text, #object, #is_mut));
                self.pointers.extend(quote!(let (#name, #value) = #object?;));
                return quote!(#value);
            }
            Passing::Length => {
                let views = all.iter().filter_map(|view| match &view.passing {
                    Passing::View { length: Some(Length::PassedIn(length)), .. }
                        if length == name =>
                    {
                        Some(&view.name)
                    }
                    _ => None,
                });
                let length = quote_spanned!(ty.span()=> length::<#ty>);
                self.lengths.extend(quote!(let #name = #launch.#length(#text, &[#(&#views),*])?;));
            }
            Passing::View { is_optional, length } => {
                if let Some(Length::Computed(size)) = length {
                    let (text, size) = (size.to_string(), self.size(size));
                    self.checks.extend(quote!(#launch.check_length(&#name, #text, #size)?;));
                }
                self.view(parameter, *is_optional);
                return quote!(#name.argument());
            }
        }
        value
    }

    fn view(&mut self, Parameter { name, ty, .. }: &Parameter, is_optional: bool) {
        let (krate, private, text) = (self.krate, &self.private, label(name));
        let (target, is_mut) = pointee(ty).unwrap_or((ty, false));
        let element = if is_void(target) { quote!(::core::primitive::u8) } else { quote!(#target) };
        let (view, optional, pointer) = match is_mut {
            false => (quote!(DeviceView), quote!(OptionalView), quote!(reading)),
            true => (quote!(DeviceViewMut), quote!(OptionalViewMut), quote!(writing)),
        };
        let (bound, given) = match is_optional {
            false => (
                quote!(::core::convert::Into<#krate::driver::#view<'view, #element>>),
                quote!(::core::option::Option::Some(#name.into())),
            ),
            true => (quote!(#krate::driver::#optional<'view, #element>), quote!(#name.into_view())),
        };
        self.inputs.push(quote!(#name: impl #bound));
        self.pointers
            .extend(quote!(let #name = #private::Pointer::#pointer::<#element>(#text, #given);));
    }

    fn shapes(&mut self, Shapes { exact, shared, is_cooperative }: &Shapes) {
        let launch = &self.launch;
        for (shape, sizes) in exact {
            let (what, text) =
                (shape.to_string(), Vec::from_iter(sizes.iter().map(Size::to_string)).join(", "));
            let private: &TokenStream = &self.private;
            let given: TokenStream = match shape == "cluster" {
                true => quote!(#launch.cluster()),
                false => quote!(#launch.config.#shape),
            };
            let sizes = (0..3).map(|axis| {
                sizes.get(axis).map_or_else(|| quote!(#private::size(1)), |it| self.size(it))
            });
            let check = quote!(#launch.check_shape(#what, #given, #text, [#(#sizes),*])?;);
            self.checks.extend(check);
        }
        if let Some(size) = shared {
            let (text, size) = (size.to_string(), self.size(size));
            self.checks.extend(quote!(#launch.check_shared(#text, #size)?;));
        }
        self.checks.extend(is_cooperative.then(|| quote!(#launch.check_cooperative()?;)));
    }

    fn size(&self, size: &Size) -> TokenStream {
        let Self { private, launch, .. } = self;
        match size {
            Size::Literal(number) if number.suffix().is_empty() => {
                quote!(#private::size(#number as u64))
            }
            Size::Literal(number) => quote!(#private::size(#number)),
            Size::Integer(expr) => quote!(#private::size(#expr)),
            Size::Launch(Dimension { shape, axis }) => {
                let axis = Literal::usize_unsuffixed(*axis);
                quote!(#private::size(#launch.config.#shape[#axis]))
            }
            Size::Operator(left, operator, right) => {
                let (left, right) = (self.size(left), self.size(right));
                quote!(#left #operator #right)
            }
            Size::Method(left, method, right) => {
                let (left, right) = (self.size(left), self.size(right));
                quote!(#left.#method(#right))
            }
            Size::Parenthesised(inner) => match (&**inner, self.size(inner)) {
                (Size::Operator(..), inner) => quote!((#inner)),
                (_, inner) => inner,
            },
        }
    }
}
