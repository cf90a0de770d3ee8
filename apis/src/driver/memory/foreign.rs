//! Memory that neither `cuMemAlloc` nor a pool has allocated for us.
//!
//! Its uses are ordered like those of a stream's buffer, and a [`Keeper`] sees to its release.

use std::any::Any;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

use bytemuck::Pod;

use super::allocation::Origin;
use super::order::{Mark, Order};
use super::{Access, Allocation, DeviceBuffer};
use crate::Result;
use crate::driver::ownership::{Kind, Wait, lock, not_here, thread, wait_for_current_device};
use crate::driver::{
    CUdeviceptr, CUevent, Context, Event, Stream, cuEventDestroy_v2, cuEventQuery,
};

/// What keeps the memory valid until it is dropped.
pub(in crate::driver) enum Keeper {
    /// A handle of ours, whose release waits for the device by itself.
    #[allow(dead_code, reason = "only optional features make it, and most only hold it")]
    Handle(Box<dyn Any + Send + Sync>),
    /// Someone else's value, which must not be dropped before the memory's uses have ended.
    Owner(Box<dyn Send>),
}

/// The keepers of what `into_raw` gave out, and `from_raw` may bring back.
static GIVEN_OUT: Mutex<Vec<(CUdeviceptr, Keeper)>> = Mutex::new(Vec::new());

impl<T: Pod> DeviceBuffer<T> {
    /// Uses `len` elements at `address`, which `owner` keeps allocated, such as another library's
    /// buffer. They are taken to be ready once the work that is on `stream` now has finished.
    ///
    /// Its uses are kept in order, and its drop does not wait, as if `stream` had allocated it. That drop
    /// has `stream` follow the uses on other streams. Once they have all finished, `owner` is dropped
    /// on any thread, by the drop of such a buffer or by a wait in the context. An owner that holds the
    /// context keeps that alive until then.
    ///
    /// # Safety
    /// Until `owner` is dropped, the elements must be aligned memory that the stream's GPU can read
    /// and write, and that no reference on the host covers. The address that
    /// [`into_raw`](Self::into_raw) gives must not be freed, except by [`from_raw`](Self::from_raw).
    /// cuFile must not be given two buffers of the same memory at once.
    #[inline]
    pub unsafe fn from_owner(
        stream: &Stream,
        address: CUdeviceptr,
        len: usize,
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::lent(stream, address, len, Keeper::Owner(Box::new(owner))) }
    }

    /// For memory that is there already. This does not wait.
    ///
    /// # Safety
    /// There must be `len` elements at `address`, for as long as `keeper` is kept.
    #[inline]
    pub(in crate::driver) unsafe fn lent(
        home: &Stream,
        address: CUdeviceptr,
        len: usize,
        keeper: Keeper,
    ) -> Result<Self> {
        super::buffer::byte_size::<T>(len)?;
        // SAFETY: the caller vouches for it.
        Ok(Self::of(unsafe { Allocation::added(home, || Ok((address, keeper))) }?, len))
    }

    /// # Safety
    /// Given their size, `make` must give the address of `len` elements, and what keeps them.
    #[cfg(feature = "extras")]
    #[inline]
    pub(in crate::driver) unsafe fn foreign(
        home: &Stream,
        len: usize,
        make: impl FnOnce(usize) -> Result<(CUdeviceptr, Keeper)>,
    ) -> Result<Self> {
        let size = super::buffer::byte_size::<T>(len)?;
        // SAFETY: the caller vouches for it.
        Ok(Self::of(unsafe { Allocation::foreign(home, || make(size)) }?, len))
    }
}

impl Allocation {
    /// For new memory. It first makes the releases that were put off, or those could pile up.
    ///
    /// # Safety
    /// `make` must give an address in the context of `home`, and what keeps the memory there.
    #[cfg(feature = "extras")]
    #[inline]
    pub(in crate::driver) unsafe fn foreign(
        home: &Stream,
        make: impl FnOnce() -> Result<(CUdeviceptr, Keeper)>,
    ) -> Result<Self> {
        let make = || {
            home.context().releases().catch_up(Wait::Anything);
            make()
        };
        // SAFETY: the caller vouches for it.
        unsafe { Self::added(home, make) }
    }

    /// # Safety
    /// As for [`foreign`](Self::foreign).
    #[inline]
    unsafe fn added(
        home: &Stream,
        make: impl FnOnce() -> Result<(CUdeviceptr, Keeper)>,
    ) -> Result<Self> {
        let captured = "only a stream's own memory can be added during a recording or a capture";
        thread::ensure_free(captured)?;
        // The call could spoil a capture of another library's.
        drop(home.enter_uncaptured(captured)?);
        let (address, keeper) = make()?;
        let allocation = Self::kept(home, address, keeper);
        let _announced = home.enter()?;
        allocation.end(home, Access::Write);
        Ok(allocation)
    }

    #[inline]
    fn kept(home: &Stream, address: CUdeviceptr, keeper: Keeper) -> Self {
        home.expect_open_points();
        let origin = Origin::Foreign { home: home.clone(), keeper: Mutex::new(Some(keeper)) };
        Self::of(address, origin, Order::on(home))
    }

    /// Has `home` follow its uses so far, although a graph may keep it for longer. If that stream cannot,
    /// the host waits for them.
    pub(super) fn hand_back(&self, home: &Stream) {
        let order = &self.0.order;
        if thread::is_free() && order.has_uses_beside(home) {
            let followed =
                home.try_enter().map(|_announced| order.follow(home, home, Access::Write));
            if followed.is_none_or(|followed| followed.is_err()) {
                order.wait(home).ok();
            }
        }
    }

    /// What `look` makes of its keeper, if that is a `K`.
    #[cfg(all(feature = "ipc", target_os = "linux"))]
    pub(in crate::driver) fn with_keeper<K: Any, R>(
        &self,
        look: impl FnOnce(&K) -> R,
    ) -> Option<R> {
        let Origin::Foreign { keeper, .. } = &self.0.origin else { return None };
        match &*lock(keeper) {
            Some(Keeper::Handle(handle)) => handle.downcast_ref().map(look),
            _ => None,
        }
    }

    /// The memory at `address`, if it is of this kind and was given out.
    pub(super) fn brought_back(context: &Context, address: CUdeviceptr) -> Option<Self> {
        let mut given_out = lock(&GIVEN_OUT);
        let index = given_out.iter().position(|(given, _)| *given == address && address != 0)?;
        Some(Self::kept(&Stream::legacy(context), address, given_out.swap_remove(index).1))
    }
}

impl Keeper {
    pub(super) fn give_out(self, address: CUdeviceptr) {
        lock(&GIVEN_OUT).push((address, self));
    }

    /// Lets the memory go. All of `marks` are in the context of `home`.
    pub(super) fn release(self, home: &Stream, mut marks: Vec<Mark>, has_escaped: bool) {
        let Self::Owner(owner) = self else { return };
        let (context, mut loan) = (home.context(), Some(Loan(ManuallyDrop::new(owner))));
        // In a callback, a release that held the stream would keep the context alive from its own queue.
        if has_escaped || thread::may_call().is_err() {
            return context.release(Kind::WAITING, Loan::end_after_waiting(loan));
        }
        let home = home.clone();
        context.release(Kind::ORDERED, move || {
            let (releases, loan) = (home.context().releases(), loan.take());
            match gather(&home, &mut marks) {
                Some(done) => {
                    let mut last_use = Some(LastUse { done: done.into_raw(), loan });
                    releases.push(Kind::LOAN, move || LastUse::end_if_done(&mut last_use));
                    releases.catch_up(Wait::Owners);
                }
                None => releases.push(Kind::WAITING, Loan::end_after_waiting(loan)),
            }
            Ok(())
        });
    }
}

/// Has `home` follow all `marks`, and gives an event after them.
fn gather(home: &Stream, marks: &mut [Mark]) -> Option<Event> {
    let _announced = home.try_enter()?;
    for mark in marks.iter_mut().filter(|mark| !mark.precedes(home.lane())) {
        home.wait_for_unguarded(mark.point.close()?).ok()?;
    }
    Event::untimed(home.context()).ok().filter(|done| home.record_unguarded(done).is_ok())
}

/// An owner, which is leaked unless it is known that its memory is no longer used.
struct Loan(ManuallyDrop<Box<dyn Send>>);

impl Loan {
    fn end(self) {
        drop(ManuallyDrop::into_inner(self.0));
    }

    fn end_after_waiting(mut loan: Option<Self>) -> impl FnMut() -> Result<()> + Send {
        move || wait_for_current_device().map(|()| loan.take().into_iter().for_each(Self::end))
    }
}

/// A loan that ends with an event. That is raw, since an `Event` would keep its context alive from
/// that context's own queue.
struct LastUse {
    done: CUevent,
    loan: Option<Loan>,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for LastUse {}

impl LastUse {
    /// Otherwise it asks to be called again.
    fn end_if_done(this: &mut Option<Self>) -> Result<()> {
        // SAFETY: the event is ours.
        let is_done = |it: &mut Self| match unsafe { cuEventQuery(it.done) } {
            Ok(outcome) => outcome.is_success(),
            Err(error) => error.is_sticky(),
        };
        let Self { done, loan } = this.take_if(is_done).ok_or_else(not_here)?;
        loan.into_iter().for_each(Loan::end);
        // SAFETY: as above.
        unsafe { cuEventDestroy_v2(done) }.ok();
        Ok(())
    }
}
