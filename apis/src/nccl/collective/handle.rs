//! A communicator's handle, from its start to its end.

use std::mem::ManuallyDrop;
use std::time::Duration;

use super::within;
use crate::__private::written;
use crate::driver::Context;
use crate::handle::Handle as _;
use crate::nccl::*;
use crate::{Error, Function, Result, Status, cuda_api};

/// How long a drop waits for the work and the peers.
const PATIENCE: Duration = Duration::from_secs(60);

#[cuda_api(handle = ncclComm_t, parent = Context, unsafe(destroy = finish, Send))]
pub(super) struct Handle;

/// # Safety
/// The handle must be live.
#[inline]
unsafe fn is_idle(handle: ncclComm_t) -> Result<bool> {
    let mut state = ncclResult_t::ncclInProgress;
    // SAFETY: the caller vouches for the handle, and the output is valid.
    unsafe { ncclCommGetAsyncError(handle, &raw mut state) }?;
    match state {
        ncclResult_t::ncclInProgress => Ok(false),
        _ => state.into_result().map(|()| true),
    }
}

/// # Safety
/// The handle must be live, and not be used again.
#[inline]
unsafe fn finish(handle: ncclComm_t) -> Result<()> {
    // SAFETY: the caller vouches for it. One that is still starting can only be aborted.
    unsafe {
        let is_finished = is_idle(handle).unwrap_or(false)
            && ncclCommFinalize(handle).and_then(|_| within(PATIENCE, || is_idle(handle))).is_ok();
        if is_finished { ncclCommDestroy(handle) } else { ncclCommAbort(handle) }
    }
}

impl Handle {
    /// NCCL goes on with it on a thread of its own.
    #[inline]
    pub(super) fn start(
        context: &Context,
        id: ncclUniqueId,
        rank: usize,
        ranks: usize,
    ) -> Result<Self> {
        let count = |count: usize| i32::try_from(count).map_err(Error::invalid_argument);
        let (rank, ranks) = (count(rank)?, count(ranks)?);
        let mut config = ncclConfig_t { blocking: 0, ..NCCL_CONFIG_INITIALIZER };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the output and the config are valid, and the new handle is ours.
        context.run(|| unsafe {
            let _progress = ncclCommInitRankConfig(&raw mut raw, ranks, id, rank, &raw mut config)?;
            let raw = written(ncclCommInitRankConfig::symbol(), raw)?;
            Ok(Self::from_raw(context, raw))
        })
    }

    /// Whether its last call has been dealt with.
    #[inline]
    pub(super) fn is_idle(&self) -> Result<bool> {
        // SAFETY: the handle is live.
        unsafe { is_idle(self.as_raw()) }
    }

    /// If NCCL is not reached, the handle is leaked, since its drop would wait for the work.
    #[inline]
    pub(super) fn abort(this: ManuallyDrop<Self>) -> Result<()> {
        let context: Context = this.parent().clone();
        // SAFETY: the handle is given up.
        context.run(|| unsafe { ncclCommAbort(ManuallyDrop::into_inner(this).into_raw()) })
    }
}
