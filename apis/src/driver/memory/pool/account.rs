//! How much has been drawn from a pool, and how much may be.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::driver::CUresult;
use crate::{Result, Status};

pub(in crate::driver) struct Account {
    /// The bytes of all blocks that the driver counts as allocated, whether in buffers or in lists.
    drawn: AtomicUsize,
    limit: AtomicUsize,
}

impl Default for Account {
    fn default() -> Self {
        Self { drawn: 0.into(), limit: usize::MAX.into() }
    }
}

impl Account {
    pub(super) fn drawn(&self) -> usize {
        self.drawn.load(Relaxed)
    }

    pub(super) fn limit(&self) -> Option<usize> {
        Some(self.limit.load(Relaxed)).filter(|limit| *limit != usize::MAX)
    }

    pub(super) fn set_limit(&self, limit: Option<usize>) {
        self.limit.store(limit.unwrap_or(usize::MAX), Relaxed);
    }

    pub(super) fn debit(&self, size: usize) -> Result<()> {
        let limit = self.limit.load(Relaxed);
        let add = |drawn: usize| drawn.checked_add(size).filter(|total| *total <= limit);
        match self.drawn.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(()),
            // The driver's own error, so that callers have one thing to test for.
            Err(_) => CUresult::CUDA_ERROR_OUT_OF_MEMORY.into_result(),
        }
    }

    pub(in crate::driver) fn credit(&self, size: usize) {
        self.drawn.fetch_sub(size, Relaxed);
    }
}
