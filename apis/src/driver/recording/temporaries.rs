//! The device memory of a recording.
//!
//! A temporary is an ordinary allocation that the graph keeps. The driver's own nodes for allocating
//! would keep a graph from being updated in place, and its results from outliving it.

use std::collections::BTreeMap;

use super::branches::{Branches, Uses};
use crate::Result;
use crate::driver::memory::{Access, Allocation, Share};
use crate::driver::{MemoryPool, Stream};

struct Held {
    share: Share,
    access: Access,
    uses: Uses,
}

#[derive(Default)]
pub(super) struct Memory {
    /// By the identity of each allocation.
    held: BTreeMap<usize, Held>,
    /// Those that the recording made.
    temporaries: Vec<usize>,
}

impl Memory {
    fn hold_for(&mut self, allocation: &Allocation, access: Access) -> &mut Held {
        let new = || Held { share: allocation.share(), access, uses: Uses::default() };
        let held: &mut Held = self.held.entry(allocation.identity()).or_insert_with(new);
        if access == Access::Write {
            held.access = access;
        }
        held
    }

    /// Notes a use on `branch`, which is kept in order if it would be outside a recording.
    pub(super) fn note(
        &mut self,
        branches: &mut Branches,
        branch: usize,
        allocation: &Allocation,
        access: Access,
    ) -> Result<()> {
        let held = self.hold_for(allocation, access);
        allocation.home().map_or(Ok(()), |_| branches.order(branch, &mut held.uses, access))
    }

    /// Allocates for work on `stream`. A temporary that was dropped serves again, if its branch has
    /// nothing to wait for then.
    pub(super) fn allocate(
        &mut self,
        branches: &mut Branches,
        stream: &Stream,
        pool: Option<&MemoryPool>,
        size: usize,
    ) -> Result<Allocation> {
        let branch = branches.find_or_fork(stream)?;
        let home = branches.source(branch);
        let reused = self.temporaries.iter().rev().find_map(|identity| {
            let held = self.held.get_mut(identity)?;
            held.share.reuse(home, pool, size).filter(|_| branches.has_passed(branch, &held.uses))
        });
        if let Some(allocation) = reused {
            return Ok(allocation);
        }
        let allocation = home.allocate(pool, size)?;
        self.hold_for(&allocation, Access::Read);
        self.temporaries.push(allocation.identity());
        Ok(allocation)
    }

    /// Holds what the `body` of a condition has used, whose work comes before all that is noted later.
    #[cfg(feature = "extras")]
    pub(super) fn take_over(&mut self, body: Self) {
        for (share, access) in body.into_shares() {
            self.hold_for(&share.allocation(), access);
        }
    }

    #[cfg(feature = "extras")]
    pub(super) fn shares(&self) -> impl Iterator<Item = &Share> + Clone {
        self.held.values().map(|held| &held.share)
    }

    pub(super) fn into_shares(self) -> Vec<(Share, Access)> {
        self.held.into_values().map(|held| (held.share, held.access)).collect()
    }
}
