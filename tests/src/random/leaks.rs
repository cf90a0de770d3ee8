//! Finding leaks that the simulator cannot show. On a GPU, small blocks do not show in the free memory.

use cuda_api::driver::{
    CUdeviceptr, CUpointer_attribute, Context, DeviceBuffer, cuPointerGetAttribute,
};

use super::world::World;
use crate::simulator::Resource;

/// A block, as opposed to a later one at its address, such as one that cuFile keeps for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Allocation {
    address: CUdeviceptr,
    id: u64,
}

impl Allocation {
    pub(super) fn at(address: CUdeviceptr) -> Option<Self> {
        let (mut id, key) = (0_u64, CUpointer_attribute::CU_POINTER_ATTRIBUTE_BUFFER_ID);
        // SAFETY: the output has the attribute's type, and the address is only looked up.
        unsafe { cuPointerGetAttribute((&raw mut id).cast(), key, address) }.ok()?;
        Some(Self { address, id })
    }

    fn is_live(&self) -> bool {
        Self::at(self.address) == Some(*self)
    }
}

/// Makes sure that the driver tells a live block from a freed one, also among neighbours.
pub(super) fn check_the_method(context: &Context) {
    let [first, second] = [(); 2].map(|()| DeviceBuffer::<u8>::zeroed(context, 4).unwrap());
    let blocks = [&first, &second].map(|it| Allocation::at(it.as_raw()).unwrap());
    drop(first);
    let _successor = DeviceBuffer::<u8>::zeroed(context, 4).unwrap();
    assert_eq!(blocks.map(|it| it.is_live()), [false, true], "this driver cannot show leaks");
}

/// The bytes that the buffers of streams have.
pub(super) fn pooled(context: &Context) -> usize {
    context.memory_pool().unwrap().statistics().unwrap().in_use
}

/// Fails if more of a finished program's blocks are left than it has excuses for. `before` is what
/// was [`pooled`] at its start.
pub(super) fn check(context: &Context, world: &World, before: usize) {
    let has_excuse = world.excused().contains(&Resource::DeviceMemory);
    assert!(
        has_excuse || pooled(context) == before,
        "leak: {before} pooled bytes became {}",
        pooled(context)
    );
    let mut left = world.allocations();
    left.retain(Allocation::is_live);
    let mut excused = world.excused();
    excused.retain(|resource| matches!(resource, Resource::DeviceMemory | Resource::PinnedMemory));
    assert!(left.len() <= excused.len(), "leak: {left:#x?} is left, with excuses for {excused:?}");
}

/// Fails if the fake cuFile is still open, or knows any object.
#[cfg(target_os = "linux")]
pub(super) fn check_the_fake_cufile() {
    use std::sync::atomic::Ordering::SeqCst;

    use cuda_api::{cufile, libraries};

    // Any use releases the host memory that callbacks have dropped.
    drop(cufile::Driver::open().unwrap());
    let left =
        ["opened", "objects"].map(|it| crate::fakes::knob(&libraries::CUFILE, it).load(SeqCst));
    assert_eq!(left, [0, 0], "leak: cuFile is open, or has objects");
}
