//! Counting heap allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

/// The system's allocator, with a count for each thread. Make it the `#[global_allocator]`.
pub struct CountingAllocator;

impl CountingAllocator {
    /// How often `work` allocates.
    pub fn count(work: impl FnOnce()) -> usize {
        let start = COUNT.get();
        drop(std::hint::black_box(Box::new(0_u8)));
        assert_eq!(COUNT.get(), start + 1, "this is not the global allocator");
        work();
        COUNT.get() - start - 1
    }
}

// SAFETY: every request goes to `System` unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
