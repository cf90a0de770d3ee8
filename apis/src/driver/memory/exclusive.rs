//! What the owner of a buffer does before it takes the memory from the device.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::Allocation;
use crate::driver::ownership::thread;
use crate::{Error, Result};

/// These see only the uses and shares so far. To keep later ones out, borrow the buffer mutably.
impl Allocation {
    /// Whether a graph or a tensor map holds it too.
    pub(in crate::driver) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(in crate::driver) fn has_escaped(&self) -> bool {
        self.0.has_escaped.load(Relaxed)
    }

    /// Waits for all its uses so far, and for any capture that may have one.
    pub(in crate::driver) fn settle(&self) -> Result<()> {
        thread::ensure_free("a graph cannot hold a wait for a buffer")?;
        self.wait_for_shares();
        self.wait_for_queued_uses()
    }

    /// [`settle`](Self::settle), on a free thread, where other threads may go on using its shares.
    pub(in crate::driver) fn wait_for_queued_uses(&self) -> Result<()> {
        if self.0.is_abandoned.load(SeqCst) {
            return Err(Error::invalid_argument(
                "a library's call failed, and may yet use the buffer",
            ));
        }
        match self.home() {
            Some(home) if !self.has_escaped() => self.0.order.wait(home),
            _ => self.context().synchronize(),
        }
    }

    /// While this is set, its shares are refused. [`settle`](Self::settle) waits for those that came before.
    pub(in crate::driver) fn set_on_host(&self, is_on_host: bool) {
        self.0.is_on_host.store(is_on_host, SeqCst);
    }

    /// Has its shares refused from now on.
    pub(in crate::driver) fn revoke(&self) {
        self.0.is_given_up.store(true, SeqCst);
        self.wait_for_shares();
    }
}
