//! The end of a pool.
//!
//! The driver lets a pool be destroyed while it has blocks, or frees that no wait has covered. But it
//! then finishes the job inside some later wait, and crashes if another thread is waiting too.

use std::ptr;

use crate::Result;
use crate::driver::generated::*;
use crate::driver::ownership::{again, not_here};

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
    let empty = || {
        ensure_zero(Key::CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?;
        if ensure_zero(Key::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT).is_err() {
            // SAFETY: the pool is live. The wait inside `cuMemFree` would not count as covering.
            unsafe { cuCtxSynchronize().and_then(|()| cuMemPoolTrimTo(pool, 0)) }?;
        }
        ensure_zero(Key::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
    };
    empty().map_err(again)?;
    // SAFETY: the caller vouches for it.
    unsafe { cuMemPoolDestroy(pool) }
}
