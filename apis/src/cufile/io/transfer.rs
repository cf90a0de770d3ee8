//! Transfers that take their turn on a stream.

use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::mem;

use super::buffer::{Extent, prepare_for, within};
use super::carriers::{self, Ticket};
use super::registration::size_at;
use super::{
    Buffer, Completed, Request, access, cuFileReadAsync, cuFileStreamRegister, cuFileWriteAsync,
};
use crate::driver::awaiting::Work;
use crate::driver::{Completion, Event, Pending, Refused, Stream};
use crate::libraries::{CUFILE, DRIVER};
use crate::stack::is_replaced;
use crate::{Function, Result};

/// A [`Request`] on a stream. Dropping it waits, and if a wait fails, the buffer is leaked.
///
/// Awaiting it gives what [`wait`](Self::wait) does, and cancelling that drops it.
///
/// ```no_run
/// # use cuda_api::cufile::{Batch,Driver,File,Registered,Request};
/// # use cuda_api::driver::{DeviceBuffer,Stream};
/// # fn run(stream: &Stream, file: &File, buffer: DeviceBuffer<u8>) -> cuda_api::Result<()> {
/// let completed = Request::read(file, buffer, .., 0)?.queue(stream)?.wait()?;
/// let (buffer, bytes_read) = (completed.buffer, completed.result?);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use = "dropping this waits for the transfer, and ignores its result"]
pub struct Transfer<B>(Pending<Queued<B>>);

/// All that must last until the stream has passed a request.
struct Queued<B> {
    request: Request<B>,
    /// How far into the buffer the address is that cuFile gets.
    skip: usize,
    /// What cuFile reads when the transfer's turn comes, and the status that it writes. They are in a
    /// `Vec` because moving one, unlike moving a `Box`, leaves pointers into it valid.
    slots: Vec<UnsafeCell<(Extent, isize)>>,
    ticket: Option<Ticket>,
}

impl<B: Buffer + 'static> Request<B> {
    /// Queues the request after the work that is on `stream`. It needs CUDA 12.2.
    ///
    /// `stream` need not be registered. cuFile is given a private stream that is, and the two wait for each
    /// other so that the transfer keeps its place in the order.
    pub fn queue(self, stream: &Stream) -> Result<Transfer<B>> {
        Ok(self.try_queue(stream)?)
    }

    /// Like [`queue`](Self::queue), but an error gives the request back.
    pub fn try_queue(mut self, stream: &Stream) -> Result<Transfer<B>, Refused<Self>> {
        match prepare_for(&self.buffer) {
            Ok(claim) => self.claim = claim,
            Err(error) => return Err(Refused::new(error, self)),
        }
        // Taking the address may wait, which must not hold up other threads' captures of the stream.
        let base: usize = (self.base)(&mut self.buffer).addr();
        let mut extent: Extent = self.extent;
        // On a stream, cuFile takes an offset only into a registered buffer.
        let has_room = |size: usize| size >= extent.end();
        let takes_an_offset: bool = size_at(base).is_some_and(has_room) || goes_to_a_double(&self);
        let skip: usize =
            if takes_an_offset { 0 } else { mem::take(&mut extent.buffer_offset) as usize };
        let may_be_refused: bool = access::problem(&self).is_some()
            || size_at(base + skip).is_some_and(|size| size < extent.end());
        // cuFile requires the count to start at 0.
        let slots = vec![UnsafeCell::new((extent, 0))];
        let started =
            Queued { request: self, skip, slots, ticket: None }.start(stream, may_be_refused);
        started.map(Transfer).map_err(|refused| refused.map(|queued| queued.request))
    }
}

/// Whether a double takes `request`, so that the real library's faults need no way around them.
fn goes_to_a_double<B>(request: &Request<B>) -> bool {
    is_replaced(&CUFILE, if request.is_a_read() { "cuFileReadAsync" } else { "cuFileWriteAsync" })
}

/// Whether cuFile gets the program's own stream. A double of cuFile's expects that, a made-up handle must
/// reach no further functions, and with a cuFile that is too old, the error should name the transfer.
fn keeps_its_stream<B>(request: &Request<B>) -> bool {
    let makes_up_handles = ["cuStreamCreate", "cuStreamIsCapturing", "cuEventCreate"];
    goes_to_a_double(request)
        || is_replaced(&CUFILE, "cuFileStream")
        || makes_up_handles.iter().any(|function| is_replaced(&DRIVER, function))
        || !cuFileStreamRegister::is_available()
}

impl<B: 'static> Queued<B> {
    fn start(self, stream: &Stream, may_be_refused: bool) -> Result<Pending<Self>, Refused<Self>> {
        if self.request.is_empty() {
            return Pending::queue(stream, self, |_| Ok(()));
        }
        if keeps_its_stream(&self.request) {
            // SAFETY: `Pending` keeps `queued` until the stream has passed it.
            return Pending::queue(stream, self, |queued| unsafe { queued.hand_over(stream) });
        }
        let choose = |queued: &mut Self| {
            // SAFETY: the request's file keeps the driver open, and is given back or leaked if it fails to start.
            let (ticket, call) = unsafe { carriers::choose(stream, queued.request.extent.size) }?;
            queued.ticket = Some(ticket);
            Ok(call)
        };
        Pending::queue_beside(stream, self, choose, |queued, side| {
            if may_be_refused {
                // cuFile aborts if it refuses a transfer behind an older one. A refusal waits in any case.
                within(None, || side.synchronize_unguarded())?;
            }
            // SAFETY: `Pending` keeps `queued` until the private stream has passed it.
            unsafe { queued.hand_over(side) }
        })
    }

    /// # Safety
    /// `self` must stay alive and untouched until `stream` has passed the transfer.
    unsafe fn hand_over(&mut self, stream: &Stream) -> Result<()> {
        let Self { request, skip, slots, .. } = self;
        let call = if request.is_a_read() { cuFileReadAsync } else { cuFileWriteAsync };
        let base: *mut c_void = (request.base)(&mut request.buffer).wrapping_byte_add(*skip);
        let slots: *mut (Extent, isize) = slots[0].get();
        // SAFETY: the extent is within the buffer, and the caller keeps that, the file and the slots.
        within(Some(stream.context()), || unsafe {
            let (extent, status) = (&raw mut (*slots).0, &raw mut (*slots).1);
            call(
                request.file.as_raw(),
                base,
                &raw mut (*extent).size,
                &raw mut (*extent).file_offset,
                &raw mut (*extent).buffer_offset,
                status,
                stream.raw(),
            )
        })
    }
}

impl<B> Transfer<B> {
    /// Whether it has ended. This does not wait.
    pub fn is_done(&self) -> Result<bool> {
        self.0.is_done()
    }

    /// A future for its end, which leaves the buffer here. So cancelling it neither waits nor loses anything.
    pub fn done(&self) -> Completion<&Event> {
        self.0.done()
    }

    /// Waits for it. An error here is the stream's; the transfer's own is in the [`Completed`].
    pub fn wait(self) -> Result<Completed<B>> {
        self.0.wait().map(complete)
    }
}

fn complete<B>(Queued { request, mut slots, .. }: Queued<B>) -> Completed<B> {
    request.complete(slots[0].get_mut().1)
}

impl<B> Work for Transfer<B> {
    type Output = Completed<B>;

    fn event(&self) -> Result<&Event> {
        self.0.event()
    }

    fn finish(self, ended: Result<()>) -> Result<Completed<B>> {
        self.0.finish(ended).map(complete)
    }
}

impl<B> IntoFuture for Transfer<B> {
    type Output = Result<Completed<B>>;
    type IntoFuture = Completion<Self>;

    fn into_future(self) -> Completion<Self> {
        Completion::new(Ok(self))
    }
}
