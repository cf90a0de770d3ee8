//! One call that a derived method makes.

use std::any::Any;
use std::fmt::{self, Display};

use super::argument::Argument;
use super::owned::Owned;
use super::parent::Parent;
use crate::call::{Error, Function, Result, Symbol};
use crate::expansion::marshal::input::invalid;

/// The call that an [`Argument`] or an [`Output`](super::output::Output) is converted for.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    symbol: &'static Symbol,
    name: &'static str,
    // These are the driver's types, which this crate cannot name.
    context: Option<&'a dyn Any>,
    stream: Option<&'a dyn Any>,
    /// Whether something else owns the handle that is being converted.
    pub(super) lends: bool,
}

impl Call<'_> {
    /// The C function.
    #[inline]
    pub fn symbol(self) -> &'static Symbol {
        self.symbol
    }

    /// An [`InvalidArgument`](crate::ErrorKind::InvalidArgument) that names the function and the
    /// argument. `problem` goes on from that name, as "must not be empty" does.
    #[inline]
    pub fn refuse(self, problem: impl Display) -> Error {
        invalid(self.symbol, self.name, format_args!("{problem}"))
    }

    #[inline]
    pub(super) fn name(self) -> &'static str {
        self.name
    }

    #[doc(hidden)]
    #[inline]
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

#[doc(hidden)]
impl<'a> Call<'a> {
    #[inline]
    pub fn new<F: Function>() -> Self {
        Self { symbol: F::symbol(), name: "out", context: None, stream: None, lends: false }
    }

    /// Takes the context and the stream from `parent`, unless they are known.
    #[inline]
    pub fn within(self, parent: &'a impl Parent) -> Self {
        parent.__locate(self)
    }

    /// Puts the call on `stream`, in place of any that its handle lives in. A known context stays,
    /// so that a stream of another one is refused.
    #[inline]
    pub fn on(self, stream: &'a impl Parent) -> Self {
        let located = stream.__locate(Self { stream: None, ..self });
        Self { stream: located.stream.or(self.stream), ..located }
    }

    #[inline]
    pub fn or_context(self, context: &'a dyn Any) -> Self {
        Self { context: self.context.or(Some(context)), ..self }
    }

    #[inline]
    pub fn or_stream(self, stream: &'a dyn Any) -> Self {
        Self { stream: self.stream.or(Some(stream)), ..self }
    }

    /// A call that `synchronizes` can be kept away from captures only in a context that is known.
    #[inline]
    pub fn ensure_context(self) -> Result<()> {
        let problem: &str = "needs a context, and no parent or stream of the call has one";
        self.context.map(drop).ok_or_else(|| self.named("synchronizes").refuse(problem))
    }

    /// Gives up a new handle that is only lent, before a field's default can panic and destroy it.
    #[inline]
    pub fn receive<R: Copy, P, T>(self, handle: Owned<R, P, T>) -> Owned<R, P, T> {
        if self.lends {
            handle.give_up();
        }
        handle
    }

    #[inline]
    pub fn context<C: Any>(self) -> Option<&'a C> {
        self.context?.downcast_ref()
    }

    #[inline]
    pub fn stream<S: Any>(self) -> Option<&'a S> {
        self.stream?.downcast_ref()
    }

    /// The C argument, and what must stay alive until the call has returned.
    #[inline]
    pub fn pass<C, A: Argument<C>>(
        self,
        name: &'static str,
        argument: A,
    ) -> Result<(C, impl Sized)> {
        argument.pass(self.named(name))
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(self.symbol).finish()
    }
}
