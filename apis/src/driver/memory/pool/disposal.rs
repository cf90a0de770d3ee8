//! Freeing a block that no list takes.

use std::sync::Arc;

use super::account::Account;
use super::{Block, MemoryPool};
use crate::Result;
use crate::driver::memory::order::Mark;
use crate::driver::ownership::{Kind, Wait, again, not_here, thread, wait_for_current_device};
use crate::driver::{Context, Stream, cuMemFree_v2, cuMemFreeAsync, cuStreamWaitEvent};

/// A block, and the uses that must end before it is handed out again.
pub(in crate::driver) struct Disposal {
    block: Block,
    account: Arc<Account>,
    marks: Vec<Mark>,
}

impl Disposal {
    pub(in crate::driver::memory) fn new(
        block: Block,
        pool: Option<&MemoryPool>,
        home: &Stream,
        marks: Vec<Mark>,
    ) -> Self {
        Self { block, account: Arc::clone(MemoryPool::account_of(pool, home.context())), marks }
    }

    pub(in crate::driver::memory) fn submit(self, home: &Stream, has_escaped: bool) {
        let context = home.context();
        // In a callback, a release that held the stream would keep the context alive from its own queue.
        if has_escaped || thread::may_call().is_err() {
            return context.release(Kind::WAITING, self.into_waiting(context));
        }
        let (mut this, home) = (Some(self), home.clone());
        context.release(Kind::ORDERED, move || {
            if let Some(mut this) = this.take()
                && !this.free_in_order(&home).unwrap_or(false)
            {
                let context = home.context();
                context.releases().push(Kind::WAITING, this.into_waiting(context));
            }
            Ok(())
        });
    }

    /// Frees it behind its uses, holding up neither the host nor a stream of the program's. That
    /// cannot be done if one of the uses has no event.
    fn free_in_order(&mut self, home: &Stream) -> Result<bool> {
        let (lane, address) = (home.lane(), self.block.address);
        self.marks.retain(|mark| mark.precedes(lane) || !mark.has_finished());
        let is_behind_home = self.marks.iter().all(|mark| mark.precedes(lane));
        if let Some(_announced) = is_behind_home.then(|| home.try_enter()).flatten() {
            // SAFETY: the block is ours, and its uses come before.
            home.in_context(|stream| unsafe { cuMemFreeAsync(address, stream) })?;
        } else {
            let stream = home.context().releases().heap.stream_for_freeing(home.context())?;
            for mark in &mut self.marks {
                let Some(event) = mark.point.close() else { return Ok(false) };
                // SAFETY: both handles are live.
                unsafe { cuStreamWaitEvent(stream, event.as_raw(), 0) }?;
            }
            // SAFETY: as above.
            unsafe { cuMemFreeAsync(address, stream) }?;
        }
        self.account.credit(self.block.size);
        Ok(true)
    }

    /// The release that waits for the device first.
    fn into_waiting(mut self, context: &Context) -> impl FnMut() -> Result<()> + Send + use<> {
        // That wait covers these, which would also keep the context alive from its own queue.
        self.marks.retain(|mark| mark.point.context() != context);
        move || {
            // Another context's host function may need the caller's lock. A use can follow it, and
            // dropping a mark waits for it if that is the last holder of the context.
            if Wait::limit() < Wait::Anything && !self.marks.iter_mut().all(is_at_rest) {
                return Err(not_here());
            }
            self.marks.iter_mut().try_for_each(|mark| mark.point.wait()).map_err(again)?;
            wait_for_current_device()?;
            // SAFETY: the block is ours, and its uses have ended.
            unsafe { cuMemFree_v2(self.block.address) }?;
            self.account.credit(self.block.size);
            Ok(())
        }
    }
}

fn is_at_rest(mark: &mut Mark) -> bool {
    let has_host_functions: bool = mark.point.context().releases().has_host_functions();
    !has_host_functions && mark.point.close().is_some() && mark.has_finished()
}

/// Leaves a block whose uses cannot be followed to a later call that waits for the device.
pub(super) fn free_after_waiting(context: &Context, block: Block, account: &Arc<Account>) {
    let disposal = Disposal { block, account: Arc::clone(account), marks: Vec::new() };
    context.releases().push(Kind::WAITING, disposal.into_waiting(context));
}
