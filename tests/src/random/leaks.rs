//! Finding leaked memory on a GPU, where small blocks do not show in the free memory.

use cuda_api::driver::{CUdeviceptr, Context, DeviceBuffer, cuMemGetAddressRange_v2};

use super::world::World;
use crate::simulator::Resource;

fn is_allocated(context: &Context, address: CUdeviceptr) -> bool {
    let (mut base, mut size) = (0, 0);
    // SAFETY: the outputs are valid, and the address is only looked up.
    let found = context.run(|| unsafe { cuMemGetAddressRange_v2(&mut base, &mut size, address) });
    found.is_ok() && base == address
}

/// Makes sure that the driver tells a live block from a freed one, also among neighbours.
pub(super) fn check_the_method(context: &Context) {
    let [first, second] = [(); 2].map(|()| DeviceBuffer::<u8>::zeroed(context, 4).unwrap());
    let addresses = [first.as_raw(), second.as_raw()];
    drop(first);
    let found = addresses.map(|address| is_allocated(context, address));
    assert_eq!(found, [false, true], "cuMemGetAddressRange cannot show leaks on this driver");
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
    let mut left = world.addresses();
    left.retain(|address| is_allocated(context, *address));
    if !left.is_empty() {
        // A cached block may have got the address of one that was freed.
        context.memory_pool().unwrap().trim().unwrap();
        left.retain(|address| is_allocated(context, *address));
    }
    let mut excused = world.excused();
    excused.retain(|resource| matches!(resource, Resource::DeviceMemory | Resource::PinnedMemory));
    assert!(left.len() <= excused.len(), "leak: {left:#x?} is left, with excuses for {excused:?}");
}
