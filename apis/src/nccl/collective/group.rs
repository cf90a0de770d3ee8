//! Calls that are queued together.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use super::operation::{Call, Operation};
use super::submission::{self, Member};
use super::{Communicator, Reducible, Reduction, ensure_rank};
use crate::driver::{CU_STREAM_PER_THREAD, DeviceView, DeviceViewMut, Stream};
use crate::math::support::ensure_len;
use crate::{Error, Result};

/// Calls that make progress together, so that none blocks another. A send and a receive that cross
/// need that, and so do several ranks that one thread drives.
///
/// Each method checks its arguments as the [`Communicator`]'s of the same name does. All its calls
/// must be on ranks of one communicator.
///
/// ```no_run
/// # use cuda_api::driver::{DeviceBuffer, Stream};
/// # use cuda_api::nccl::{Communicator, Group};
/// fn pass_on(ring: &Communicator, stream: &Stream, ours: &DeviceBuffer<f32>) -> cuda_api::Result<DeviceBuffer<f32>> {
///     let (mut theirs, ranks) = (stream.alloc(ours.len())?, ring.rank_count());
///     let mut group = Group::new();
///     group.send(ring, stream, ours, (ring.rank() + 1) % ranks)?;
///     group.receive(ring, stream, &mut theirs, (ring.rank() + ranks - 1) % ranks)?;
///     group.submit()?;
///     Ok(theirs)
/// }
/// ```
#[derive(Default)]
#[must_use = "nothing is queued until `submit`"]
pub struct Group<'a>(Vec<Member<'a>>);

impl<'a> Group<'a> {
    /// An empty one.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    fn add<T: Pod>(
        &mut self,
        (on, stream): (&'a Communicator, &'a Stream),
        call: Call,
        from: Option<DeviceView<'a, T>>,
        to: Option<DeviceView<'a, T>>,
    ) -> Result<()> {
        if stream.raw() == CU_STREAM_PER_THREAD {
            let problem =
                "NCCL queues from a thread of its own, so it cannot use a per-thread stream";
            return Err(Error::invalid_argument(problem));
        }
        // NCCL would give them one thread, which the abort of only one of them waits for before it frees.
        if self.0.first().is_some_and(|first| !Arc::ptr_eq(&first.on.family, &on.family)) {
            let problem =
                "a group takes the ranks of one communicator: submit a group for each in turn";
            return Err(Error::invalid_argument(problem));
        }
        let (from, to) = (from.map(DeviceView::into_bytes), to.map(DeviceView::into_bytes));
        self.0.push(Member { on, stream, operation: Operation { call, from, to } });
        Ok(())
    }

    /// Adds [`Communicator::all_reduce`].
    pub fn all_reduce<T: Reducible>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        from: impl Into<DeviceView<'a, T>>,
        to: impl Into<DeviceViewMut<'a, T>>,
        reduction: Reduction,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        ensure_len("to", to.len(), from.len(), "`from`")?;
        let call = Call::AllReduce { len: to.len(), element: T::TYPE, reduction };
        self.add((on, stream), call, Some(from), Some(to.into()))
    }

    /// Adds [`Communicator::all_reduce_in_place`].
    pub fn all_reduce_in_place<T: Reducible>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        values: impl Into<DeviceViewMut<'a, T>>,
        reduction: Reduction,
    ) -> Result<()> {
        let values = DeviceView::from(values.into());
        let call = Call::AllReduce { len: values.len(), element: T::TYPE, reduction };
        self.add((on, stream), call, Some(values), Some(values))
    }

    /// Adds [`Communicator::reduce_scatter`].
    pub fn reduce_scatter<T: Reducible>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        from: impl Into<DeviceView<'a, T>>,
        to: impl Into<DeviceViewMut<'a, T>>,
        reduction: Reduction,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        ensure_one_for_each(on, ("from", from.len()), to.len())?;
        let call = Call::ReduceScatter { len_for_each: to.len(), element: T::TYPE, reduction };
        self.add((on, stream), call, Some(from), Some(to.into()))
    }

    /// Adds [`Communicator::all_gather`].
    pub fn all_gather<T: Pod>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        from: impl Into<DeviceView<'a, T>>,
        to: impl Into<DeviceViewMut<'a, T>>,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        ensure_one_for_each(on, ("to", to.len()), from.len())?;
        let call = Call::AllGather { bytes_of_each: from.into_bytes().len() };
        self.add((on, stream), call, Some(from), Some(to.into()))
    }

    /// Adds [`Communicator::broadcast`].
    pub fn broadcast<T: Pod>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        values: impl Into<DeviceViewMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        ensure_rank(root, on.ranks)?;
        let values = DeviceView::from(values.into());
        let call = Call::Broadcast { bytes: values.into_bytes().len(), root };
        self.add((on, stream), call, Some(values), Some(values))
    }

    /// Adds [`Communicator::send`].
    pub fn send<T: Pod>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        from: impl Into<DeviceView<'a, T>>,
        receiver: usize,
    ) -> Result<()> {
        ensure_rank(receiver, on.ranks)?;
        let from = from.into();
        let call = Call::Transfer { bytes: from.into_bytes().len(), sender: on.rank, receiver };
        self.add((on, stream), call, Some(from), None)
    }

    /// Adds [`Communicator::receive`].
    pub fn receive<T: Pod>(
        &mut self,
        on: &'a Communicator,
        stream: &'a Stream,
        to: impl Into<DeviceViewMut<'a, T>>,
        sender: usize,
    ) -> Result<()> {
        ensure_rank(sender, on.ranks)?;
        let to = DeviceView::from(to.into());
        let call = Call::Transfer { bytes: to.into_bytes().len(), sender, receiver: on.rank };
        self.add((on, stream), call, None, Some(to))
    }

    /// Queues all its calls. The first between two ranks waits until they have connected.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if a call differs from the one that a peer in
    /// this process has made for it. If it fails after NCCL has been given the calls, the communicator has
    /// been aborted. If that abort fails, or a graph holds the communicator, the calls' buffers and streams
    /// are then leaked.
    #[inline]
    pub fn submit(self) -> Result<()> {
        submission::submit(&self.0)
    }
}

#[inline]
fn ensure_one_for_each(on: &Communicator, (name, len): (&str, usize), each: usize) -> Result<()> {
    let ranks = on.ranks;
    ensure_len(
        name,
        len,
        each.saturating_mul(ranks),
        format_args!("{each} for each of {ranks} ranks"),
    )
}

impl fmt::Debug for Group<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|it| (it.on, it.operation.call))).finish()
    }
}
