//! Graphs that use a handle which can be ended under them, as a communicator can.

#![allow(dead_code, reason = "only optional features have such handles")]

use std::sync::{Arc, Mutex, OnceLock};

use super::Kept;
use crate::driver::Context;
use crate::driver::ownership::{Kind, is_overtaking, lock, not_here};
use crate::{Error, Result};

/// A way to stop all graphs that heed it from being replayed.
#[derive(Clone, Default)]
pub(crate) struct Revocation(Arc<Shared>);

#[derive(Default)]
struct Shared {
    reason: OnceLock<&'static str>,
    last_waits: Mutex<Vec<(Context, LastWait)>>,
}

type LastWait = Box<dyn FnMut() -> Result<()> + Send>;

impl Revocation {
    #[inline]
    pub(crate) fn ensure_standing(&self) -> Result<()> {
        self.0.reason.get().map_or(Ok(()), |reason| Err(Error::invalid_argument(reason)))
    }

    /// Says whether the driver still has a graph that is affected. A replay that has begun goes on.
    #[inline]
    pub(crate) fn revoke(&self, reason: &'static str) -> bool {
        self.0.reason.get_or_init(|| reason);
        Arc::strong_count(&self.0) > 1
    }

    /// Has `wait` called as a release in `context`, once this and the graphs that heed it are gone.
    #[inline]
    pub(crate) fn finally(
        &self,
        context: Context,
        wait: impl FnMut() -> Result<()> + Send + 'static,
    ) {
        lock(&self.0.last_waits).push((context, Box::new(wait)));
    }
}

impl Drop for Shared {
    #[inline]
    fn drop(&mut self) {
        for (context, wait) in lock(&self.last_waits).drain(..) {
            context.release(Kind::WAITING, wait);
        }
    }
}

/// A graph's hold on such a handle. It outlasts the driver's graph, even if the release of that is put
/// off, since ending the handle waits for the graph to go.
#[derive(Clone)]
pub(super) struct Lease {
    pub(super) revocation: Revocation,
    pub(super) handle: Kept,
    pub(super) context: Context,
}

impl Drop for Lease {
    /// The graph has been dropped, so this release lines up behind the graph's.
    #[inline]
    fn drop(&mut self) {
        let mut held: Option<(Revocation, Kept)> =
            Some((self.revocation.clone(), Arc::clone(&self.handle)));
        self.context.release(Kind::GRAPH, move || {
            if is_overtaking() {
                return Err(not_here());
            }
            drop(held.take());
            Ok(())
        });
    }
}
