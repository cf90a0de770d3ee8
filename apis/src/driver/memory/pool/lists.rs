//! The free blocks that a stream keeps at hand, so that a temporary costs no call.
//!
//! All uses of a listed block come before whatever is queued on its stream next.

use std::mem;
use std::sync::Mutex;

use super::disposal::free_after_waiting;
use crate::Result;
use crate::driver::ownership::{Kind, lock, thread};
use crate::driver::work::StreamHandle;
use crate::driver::{CUdeviceptr, Context, Stream, cuMemFreeAsync};
use crate::handle::Handle;

/// Larger blocks go back to the pool. Beside the work on them, that call costs nothing.
const LARGEST: usize = 16 << 20;
/// The most bytes that one stream keeps.
const CAPACITY: usize = 64 << 20;
/// The smallest block, and the smallest step between two sizes.
const GRAIN: usize = 256;
/// The sizes in each doubling.
const STEPS: usize = 8;

#[derive(Clone, Copy)]
pub(in crate::driver) struct Block {
    pub(in crate::driver) address: CUdeviceptr,
    pub(in crate::driver) size: usize,
}

/// The number of the list that serves `size` bytes, and the size of its blocks.
#[inline]
pub(super) fn class(size: usize) -> Option<(usize, usize)> {
    if !(1..=LARGEST).contains(&size) {
        return None;
    }
    let doublings = ((size - 1) / GRAIN / STEPS).checked_ilog2().unwrap_or(0);
    let steps = (((size - 1) / GRAIN) >> doublings) + 1;
    Some((doublings as usize * STEPS + steps - 1, (steps * GRAIN) << doublings))
}

/// The lock is never held across a call, so a callback can take it.
#[derive(Default)]
pub(in crate::driver) struct Lists(Mutex<State>);

#[derive(Default)]
struct State {
    classes: Vec<Vec<Block>>,
    /// Blocks that fit no list, but that a callback could not free.
    surplus: Vec<Block>,
    size: usize,
    /// Only a stream that the heap knows keeps blocks, and only until it is retired.
    is_open: bool,
    is_closed: bool,
    has_overflowed: bool,
}

impl State {
    fn drain(&mut self) -> Vec<Block> {
        (self.size, self.has_overflowed) = (0, false);
        self.classes
            .iter_mut()
            .chain([&mut self.surplus])
            .flat_map(|blocks| blocks.drain(..))
            .collect()
    }
}

impl Lists {
    /// Lets it keep blocks, and says whether that is new.
    pub(super) fn open(&self) -> bool {
        !mem::replace(&mut lock(&self.0).is_open, true)
    }

    pub(super) fn size(&self) -> usize {
        lock(&self.0).size
    }

    #[inline]
    pub(super) fn take(&self, class: usize) -> Option<Block> {
        let mut state = lock(&self.0);
        let block = state.classes.get_mut(class)?.pop()?;
        state.size -= block.size;
        Some(block)
    }

    /// Keeps `block` if there is room.
    #[inline]
    pub(in crate::driver) fn keep(&self, block: Block) -> bool {
        let Some((class, _)) = class(block.size) else { return false };
        let mut state = lock(&self.0);
        let has_room = state.size + block.size <= CAPACITY;
        state.has_overflowed |= !has_room;
        if !has_room || !state.is_open || state.is_closed {
            return false;
        }
        if state.classes.len() <= class {
            state.classes.resize_with(class + 1, Vec::new);
        }
        state.classes[class].push(block);
        state.size += block.size;
        true
    }

    /// Keeps `block` until the stream next draws from the pool, however large it is.
    pub(in crate::driver) fn keep_for_now(&self, block: Block) -> bool {
        let mut state = lock(&self.0);
        let is_kept = state.is_open && !state.is_closed;
        if is_kept {
            state.surplus.push(block);
            state.size += block.size;
        }
        is_kept
    }

    /// Whether to empty them before `size` bytes are drawn. If a block was turned away and one is now
    /// missed, they hold the wrong sizes.
    pub(super) fn are_in_the_way(&self, size: usize) -> bool {
        let state = lock(&self.0);
        !state.surplus.is_empty() || (state.has_overflowed && class(size).is_some())
    }

    /// Gives all blocks back to the pool, for a caller that has entered `stream` outside a capture.
    pub(super) fn empty(&self, stream: &Stream) {
        let blocks: Vec<Block> = lock(&self.0).drain();
        free_each(stream.context(), blocks, |address| {
            // SAFETY: the block is ours, and its uses come before.
            stream.in_context(|stream| unsafe { cuMemFreeAsync(address, stream) })
        });
    }

    /// Gives all blocks back without the help of their stream, which is retired.
    pub(in crate::driver) fn close(&self, context: &Context) {
        let mut state = lock(&self.0);
        state.is_closed = true;
        let blocks = state.drain();
        drop(state);
        let account = &context.releases().heap.account;
        blocks.into_iter().for_each(|block| free_after_waiting(context, block, account));
    }

    /// Gives all blocks back before their stream is destroyed.
    pub(in crate::driver) fn free_with(&mut self, stream: &StreamHandle) {
        // A release that held the stream would keep the context alive from that context's own queue.
        if thread::may_call().is_err() {
            return self.close(&stream.parent().context);
        }
        let mut blocks = lock(&self.0).drain();
        if blocks.is_empty() {
            return;
        }
        let (context, stream) = (&stream.parent().context, stream.clone());
        // The stream may have joined another thread's capture.
        let mut kind = Kind::ORDERED;
        kind.may_be_captured = true;
        context.release(kind, move || {
            // SAFETY: the block is ours, its uses come before, and the closure keeps the stream.
            let free = |address| unsafe { cuMemFreeAsync(address, stream.as_raw()) };
            free_each(&stream.parent().context, mem::take(&mut blocks), free);
            Ok(())
        });
    }
}

/// A block that `free` fails on is left to a later call, which needs no stream for it.
fn free_each(context: &Context, blocks: Vec<Block>, free: impl Fn(CUdeviceptr) -> Result<()>) {
    let account = &context.releases().heap.account;
    for block in blocks {
        match free(block.address) {
            Ok(()) => account.credit(block.size),
            Err(_) => free_after_waiting(context, block, account),
        }
    }
}
