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
    /// Statements that turn buffers and views into pointers.
    pointers: TokenStream,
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
        lengths: TokenStream::new(),
        checks: TokenStream::new(),
    };
    let arguments = Vec::from_iter(parameters.iter().map(|it| method.parameter(it, parameters)));
    method.shapes(shapes);

    let Method { launch, inputs, pointers, lengths, checks, .. } = method;
    let views = parameters.iter().filter(|it| matches!(it.passing, Passing::View { .. }));
    let views = Vec::from_iter(views.map(|it| &it.name));
    let lifetime = (!views.is_empty()).then(|| quote!(<'view>));
    let start = quote!(#launch.start(&mut [#(#arguments),*], &[#(&#views),*]));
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
    /// Adds what `parameter` needs, and gives its argument.
    fn parameter(&mut self, parameter: &Parameter, all: &[Parameter]) -> TokenStream {
        let (Parameter { name, ty, passing }, Self { private, launch, .. }) = (parameter, &*self);
        let (text, value) =
            (label(name), quote_spanned!(ty.span()=> #private::value::<#ty>(&#name)));
        match passing {
            Passing::Value => self.inputs.push(quote!(#name: #ty)),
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
            let (private, cluster) =
                (&self.private, (shape == "cluster").then(|| quote!(.unwrap_or([1; 3]))));
            let sizes = (0..3).map(|axis| {
                sizes.get(axis).map_or_else(|| quote!(#private::size(1)), |it| self.size(it))
            });
            let check = quote!(#launch.check_shape(#what, #launch.config.#shape #cluster, #text, [#(#sizes),*])?;);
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
