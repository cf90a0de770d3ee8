//! The end of a pool.
//!
//! The driver lets a pool be destroyed while it has blocks, or frees that no wait has covered. But it
//! then finishes the job inside some later wait, and crashes if another thread is waiting too.

use std::ptr;

use crate::Result;
use crate::driver::generated::*;
use crate::driver::ownership::{again, not_here, wait_for_current_device};

/// Destroys `pool` if it can be emptied, and otherwise asks to be called again later.
///
/// # Safety
/// The pool must be live, and nothing may allocate from it any more. Its context must be current.
pub(super) unsafe fn destroy(pool: CUmemoryPool) -> Result<()> {
    use CUmemPool_attribute as Key;
    let ensure_zero = |key: Key| {
        let mut bytes = 0_u64;
        // SAFETY: the pool is live, and the attribute has that type.
        unsafe { cuMemPoolGetAttribute(pool, key, ptr::from_mut(&mut bytes).cast()) }?;
        if bytes == 0 { Ok(()) } else { Err(not_here()) }
    };
    // SAFETY: as above.
    let empty = || unsafe {
        // If it has to stay, each wait at least gives its free memory back.
        let mut nothing = 0_u64;
        let _ = cuMemPoolSetAttribute(
            pool,
            Key::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
            ptr::from_mut(&mut nothing).cast(),
        );
        ensure_zero(Key::CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?;
        if ensure_zero(Key::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT).is_err() {
            wait_for_current_device()?;
            cuMemPoolTrimTo(pool, 0)?;
        }
        ensure_zero(Key::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
    };
    empty().map_err(again)?;
    // SAFETY: the caller vouches for it.
    unsafe { cuMemPoolDestroy(pool) }
}
