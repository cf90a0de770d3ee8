//! Transfers that take their turn on a stream.

use std::cell::UnsafeCell;

use super::buffer::{Extent, prepare_for};
use super::ticket::Ticket;
use super::{Buffer, CUfileOpcode_t, Completed, Request, cuFileReadAsync, cuFileWriteAsync};
use crate::Result;
use crate::driver::awaiting::Work;
use crate::driver::{Completion, Event, Pending, Refused, Stream};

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
    /// What cuFile reads when the transfer's turn comes, and the status that it writes. They are in a
    /// `Vec` because moving one, unlike moving a `Box`, leaves pointers into it valid.
    slots: Vec<UnsafeCell<(Extent, isize)>>,
    ticket: Option<Ticket>,
}

impl<B: Buffer + 'static> Request<B> {
    /// Queues the request after the work that is on `stream`. It needs CUDA 12.2.
    ///
    /// cuFile cannot take two calls for one stream at once, and cannot tell two threads' or two contexts'
    /// default streams apart. In those cases the transfer runs on a new stream, for which `stream` waits.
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
        (self.base)(&mut self.buffer);
        // cuFile requires the count to start at 0.
        let slots = vec![UnsafeCell::new((self.extent, 0))];
        let started = Queued { request: self, slots, ticket: None }.start(stream);
        started.map(Transfer).map_err(|refused| refused.map(|queued| queued.request))
    }
}

impl<B: 'static> Queued<B> {
    fn start(mut self, stream: &Stream) -> Result<Pending<Self>, Refused<Self>> {
        let Some((ticket, _until_it_is_queued)) = Ticket::take(stream) else {
            return Pending::queue_beside(stream, self, Self::start);
        };
        self.ticket = Some(ticket);
        Pending::queue(stream, self, |Self { request, slots, .. }| {
            if request.is_empty() {
                return Ok(());
            }
            let call = if request.opcode == CUfileOpcode_t::CUFILE_READ {
                cuFileReadAsync
            } else {
                cuFileWriteAsync
            };
            let (base, slots) = ((request.base)(&mut request.buffer), slots[0].get());
            // SAFETY: the extent is within the buffer, the ticket keeps cuFile's queue in order, and `Pending`
            // keeps the file, the buffer and the slots alive and untouched until the stream has passed them.
            stream.context().run(|| unsafe {
                let (extent, status) = (&raw mut (*slots).0, &raw mut (*slots).1);
                let (file_offset, buffer_offset) =
                    (&raw mut (*extent).file_offset, &raw mut (*extent).buffer_offset);
                call(
                    request.file.as_raw(),
                    base,
                    &raw mut (*extent).size,
                    file_offset,
                    buffer_offset,
                    status,
                    stream.raw(),
                )
            })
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
