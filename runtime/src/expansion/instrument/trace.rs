//! An event for each call.

use std::fmt::{self, Display};
use std::time::Instant;

use tracing::{Dispatch, Level, Span, dispatcher};

use super::Value;
use crate::base::contain;
use crate::call::trace::{emit, for_library};
use crate::call::{Library, Status, Symbol};
use crate::platform::loader;

fn is_traced(library: &Library) -> bool {
    emit(|| for_library!(library, event_enabled!(Level::TRACE)))
}

/// Makes `work` report to this thread's subscriber and span, on whichever thread it runs.
pub fn in_current_span<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let subscriber = dispatcher::get_default(Dispatch::clone);
    let span = contain(Span::current);
    move || {
        dispatcher::with_default(&subscriber, || {
            let entered = contain(|| span.map(Span::entered));
            let value = work();
            contain(|| drop(entered));
            value
        })
    }
}

/// One call, from just before it is made.
pub struct Trace<const N: usize>(Option<Started<[(&'static str, Value); N]>>);

struct Started<A: ?Sized> {
    symbol: &'static Symbol,
    time: Instant,
    arguments: A,
}

impl<const N: usize> Trace<N> {
    /// Notes the arguments and the time, if anyone is listening.
    #[inline]
    pub fn start(
        symbol: &'static Symbol,
        arguments: impl FnOnce() -> [(&'static str, Value); N],
    ) -> Self {
        let is_on = tracing::level_enabled!(Level::TRACE) && is_traced(symbol.library());
        Self(is_on.then(|| Started { symbol, arguments: arguments(), time: Instant::now() }))
    }

    /// Reports a call that returned `status`.
    #[inline]
    pub fn finish(self, status: impl Status) {
        if let Some(started) = &self.0 {
            let describe = || {
                status
                    .success()
                    .map_or_else(|| status.failure().to_string(), |_| "success".to_owned())
            };
            report(started, &describe);
        }
    }

    /// Reports a call that has no status.
    #[inline]
    pub fn finish_with(self, value: Value) {
        if let Some(started) = &self.0 {
            report(started, &|| value.to_string());
        }
    }
}

fn report(started: &Started<[(&'static str, Value)]>, describe: &dyn Fn() -> String) {
    let (duration, library, function) =
        (started.time.elapsed(), started.symbol.library(), started.symbol.name());
    let arguments = Arguments(&started.arguments);
    // The wrapper has yet to read `errno`, and a subscriber may well change it.
    loader::keeping_errno(|| {
        let status = describe();
        emit(|| {
            for_library!(
                library,
                trace!(library = library.name(), function, %arguments, status, ?duration, "call")
            );
        });
    });
}

struct Arguments<'a>(&'a [(&'static str, Value)]);

impl Display for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (name, value)) in self.0.iter().enumerate() {
            write!(f, "{}{name}={value}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}
