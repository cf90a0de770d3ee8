//! The driver's explanations of its errors.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::sync::Arc;
use std::{fmt, ptr, slice};

use super::tickets::{Ticket, Tickets};
use super::{CUlogLevel, CUlogsCallbackHandle, cuLogsRegisterCallback, cuLogsUnregisterCallback};
use crate::{Error, ErrorSlot, Result, cuda_callback};

static LISTENING: Tickets<Listener> = Tickets::new();

thread_local! {
    /// Whether the driver is going through its callbacks on this thread, so the list must not change.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

struct Listener<F: ?Sized = dyn Fn(CUlogLevel, &str) -> Result<()> + Send + Sync> {
    errors: ErrorSlot,
    listen: F,
}

/// Passes the driver's log messages to a closure until it is dropped. It needs CUDA 12.9.
///
/// The messages say what a status cannot, such as which argument was invalid.
#[must_use = "dropping this stops the listening"]
pub struct LogListener {
    raw: CUlogsCallbackHandle,
    ticket: Ticket,
}

// SAFETY: the handle is not tied to a thread, and safe code uses it only on drop.
unsafe impl Send for LogListener {}
// SAFETY: as above.
unsafe impl Sync for LogListener {}

impl LogListener {
    /// Has `listen` called with each message of the whole process, on any thread. This does not
    /// initialise CUDA. `listen` must not call CUDA, or the driver may deadlock.
    pub fn new(
        listen: impl Fn(CUlogLevel, &str) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        if IS_INSIDE.get() {
            return Err(Error::invalid_argument("a log listener cannot add another"));
        }
        let ticket = LISTENING.issue(Arc::new(Listener { errors: ErrorSlot::new(), listen }));
        let mut raw = ptr::null_mut();
        // SAFETY: the output is live, and the function takes any number at any time.
        unsafe { cuLogsRegisterCallback(Some(log_listener), ticket.as_user_data(), &raw mut raw) }
            .inspect_err(|_| drop(LISTENING.withdraw(ticket)))?;
        Ok(Self { raw, ticket })
    }

    /// The handle, for the C API.
    #[inline]
    pub fn as_raw(&self) -> CUlogsCallbackHandle {
        self.raw
    }

    /// Reports on the closure, which is still called after it has failed.
    ///
    /// # Errors
    /// Its first error or [panic](crate::ErrorKind::Panic) since the last check.
    #[inline]
    pub fn check(&self) -> Result<()> {
        LISTENING.get(self.ticket).map_or(Ok(()), |listener| listener.errors.take())
    }
}

impl Drop for LogListener {
    /// If the callback stays registered, it finds its ticket withdrawn and does nothing.
    #[inline]
    fn drop(&mut self) {
        if !IS_INSIDE.get() {
            // SAFETY: the handle is ours, and is not used again.
            unsafe { cuLogsUnregisterCallback(self.raw) }.ok();
        }
        LISTENING.withdraw(self.ticket);
    }
}

impl fmt::Debug for LogListener {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogListener").finish_non_exhaustive()
    }
}

/// Marks the thread as inside the callback until it is dropped.
struct Inside;

impl Inside {
    #[inline]
    fn enter() -> Option<Self> {
        if IS_INSIDE.replace(true) { None } else { Some(Self) }
    }
}

impl Drop for Inside {
    #[inline]
    fn drop(&mut self) {
        IS_INSIDE.set(false);
    }
}

#[cuda_callback(on_error = |error| {
    let _inside = Inside::enter();
    if let Some(listener) = LISTENING.get(Ticket::from_user_data(data)) {
        listener.errors.put(error);
    }
})]
#[inline]
unsafe fn log_listener(
    data: *mut c_void,
    level: CUlogLevel,
    message: *mut c_char,
    length: usize,
) -> Result<()> {
    // A message that a listener caused would feed it for ever.
    let Some(_inside) = Inside::enter() else { return Ok(()) };
    let Some(listener) = LISTENING.get(Ticket::from_user_data(data)) else { return Ok(()) };
    let bytes = if message.is_null() {
        &[]
    } else {
        // SAFETY: the driver passes a message of that length.
        unsafe { slice::from_raw_parts(message.cast::<u8>(), length) }
    };
    (listener.listen)(level, String::from_utf8_lossy(bytes).trim_end_matches(['\0', '\n']))
}
