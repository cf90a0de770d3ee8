//! What a graph keeps alive.

use std::any::Any;
use std::sync::Arc;

use super::parameters::Launches;
use super::revocation::Lease;
use crate::Result;
use crate::driver::memory::{Access, InUse, Share};
use crate::driver::{Kernel, PinnedBuffer};

#[derive(Default)]
pub(super) struct Holdings {
    /// Each allocation once, with the most that a replay does to it.
    pub(super) memory: Vec<(Share, Access)>,
    /// Each with the number that its `Pending` has.
    pub(super) pinned: Vec<(u64, PinnedBuffer<u8>)>,
    pub(super) kernels: Vec<Kernel>,
    pub(super) launches: Launches,
    /// What the program gave to be kept. It may go only once the replays have ended.
    pub(super) values: Vec<Kept>,
    /// Our own handles, whose release waits for the device by itself.
    pub(super) handles: Vec<Kept>,
    pub(super) leases: Vec<Lease>,
    /// Whether the program has vouched for some of the work, which it did for this graph's life only.
    pub(super) is_unchecked: bool,
    /// Whether it has conditional nodes, which the driver cannot copy, and whose launches an update would lose.
    pub(super) has_conditions: bool,
    /// Whether some of the work is on a green context. An update is not promised to move a node to another.
    pub(super) has_green_work: bool,
}

pub(crate) type Kept = Arc<dyn Any + Send + Sync>;

impl Holdings {
    /// Refuses what may have been released. The answer lasts as long as the result, beside which the
    /// launches can still be changed.
    #[inline]
    pub(super) fn take_up(&mut self) -> Result<(impl Sized, &[(Share, Access)], &mut Launches)> {
        self.leases.iter().try_for_each(|lease| lease.revocation.ensure_standing())?;
        let in_use = InUse::begin(self.memory.iter().map(|(share, _)| share.state()))?;
        Ok((in_use, &self.memory, &mut self.launches))
    }

    /// Whether the host must be able to tell when its replays have ended.
    #[inline]
    pub(super) fn needs_last_replay(&self) -> bool {
        !self.pinned.is_empty() || !self.values.is_empty()
    }

    /// Whether its graph can be on either side of an update in place.
    #[inline]
    pub(super) fn is_updatable(&self) -> bool {
        !self.has_conditions && !self.has_green_work
    }

    /// Keeps all that the nodes of `child` refer to, apart from memory.
    #[inline]
    pub(super) fn share_referents_of(&mut self, child: &Self) {
        self.kernels.extend_from_slice(&child.kernels);
        self.values.extend_from_slice(&child.values);
        self.handles.extend_from_slice(&child.handles);
        self.leases.extend_from_slice(&child.leases);
        self.has_green_work |= child.has_green_work;
    }

    /// What the nodes of its graph refer to, apart from memory.
    pub(super) fn referents(&self) -> Vec<Kept> {
        let code: Kept = Arc::new((self.kernels.clone(), self.leases.clone()));
        self.values.iter().chain(&self.handles).cloned().chain([code]).collect()
    }
}
