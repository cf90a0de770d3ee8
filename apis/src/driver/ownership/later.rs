//! Values whose drop waits, when that cannot be done at once.

use super::queue::{Entry, Queue, Wait};
use super::thread::{self, Callback};
#[cfg(all(feature = "cufile", unix))]
use super::{queue::Release, registrations::Registrations};
use crate::driver::Context;
use crate::stack::IS_COMPILER;

/// What holds only host memory, and waits for the next call of cuFile's.
static WITHOUT_CONTEXT: Queue = Queue::new();

/// Those of host memory that the program has taken back.
#[cfg(all(feature = "cufile", unix))]
static REGISTRATIONS: Registrations = Registrations::new();

/// Has `value` dropped once this thread has left its capture, or else by a later call in `context`.
///
/// # Safety
/// Unless `T` is `Send`, it must be impossible to make one in a callback, and `is_send` must be false.
pub(crate) unsafe fn drop_later<T: 'static>(context: Option<&Context>, value: T, is_send: bool) {
    struct Sent<T>(Option<T>);
    // SAFETY: a host function has the driver's own thread, so what it holds was sent there, and so
    // does a listener on a compiler's. From any other thread, only what is `Send` leaves.
    unsafe impl<T> Send for Sent<T> {}

    let only_on = match Callback::current() {
        None => return thread::after_capture(|| drop(value)),
        Some(Callback::LogListener) if !is_send && !IS_COMPILER.get() => {
            Some(std::thread::current().id())
        }
        Some(_) => None,
    };
    let mut sent = Sent(Some(value));
    let release = Box::new(move || {
        let Sent(value) = &mut sent;
        drop(value.take());
        Ok(())
    });
    let queue = context.map_or(&WITHOUT_CONTEXT, |context| &context.releases().queue);
    queue.push(Entry { release, wait: Wait::Anything, after: Vec::new(), only_on });
}

/// Has `undo` called before the next call of cuFile's, on whichever thread that comes.
#[cfg(all(feature = "cufile", unix))]
pub(crate) fn deregister_later_without_context(undo: Release) {
    REGISTRATIONS.push(undo);
}

/// Drops what was put off with no context. This thread must not be in a callback.
#[cfg(all(feature = "cufile", unix))]
pub(crate) fn catch_up_without_context() {
    REGISTRATIONS.undo(|undo| undo());
    for entry in WITHOUT_CONTEXT.take_due(Wait::Anything, Vec::new) {
        crate::__private::contain(|| drop(entry));
    }
}
