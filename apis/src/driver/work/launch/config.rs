//! The shape and the options of a launch.

/// The threads that a kernel runs on.
///
/// ```
/// # use cuda_api::driver::*;
/// let one_thread_each = LaunchConfig::for_elements(1000);
/// let tiled = LaunchConfig::new([64, 64, 1], [16, 16, 1]).with_shared_memory(2048);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchConfig {
    /// The blocks in each dimension.
    pub grid: [u32; 3],
    /// The threads of a block in each dimension.
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory that each block gets.
    pub shared_memory: u32,
    pub(in crate::driver) cluster: Option<[u32; 3]>,
    pub(super) priority: Option<i32>,
    pub(in crate::driver) is_cooperative: bool,
    pub(super) is_programmatic: bool,
}

impl LaunchConfig {
    /// `grid` blocks of `block` threads.
    #[inline]
    pub const fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self {
            grid,
            block,
            shared_memory: 0,
            cluster: None,
            priority: None,
            is_cooperative: false,
            is_programmatic: false,
        }
    }

    /// At least one thread for each of `count` elements, along `x`. The kernel must ignore the
    /// threads past the end. A count that no grid can cover makes the launch fail.
    #[inline]
    pub fn for_elements(count: usize) -> Self {
        Self::covering(count, 256)
    }

    #[inline]
    pub(in crate::driver) fn covering(count: usize, block: u32) -> Self {
        let blocks = u32::try_from(count.div_ceil(block.max(1) as usize)).unwrap_or(u32::MAX);
        Self::new([blocks.max(1), 1, 1], [block, 1, 1])
    }

    /// Gives each block `bytes` of dynamic shared memory, up to all that the GPU has for a block.
    #[must_use]
    #[inline]
    pub const fn with_shared_memory(self, bytes: u32) -> Self {
        Self { shared_memory: bytes, ..self }
    }

    /// Groups the blocks into clusters, whose blocks run together and can reach each other's shared
    /// memory. The grid must be a whole number of them. It needs compute capability 9.0.
    #[must_use]
    #[inline]
    pub const fn with_cluster(self, blocks: [u32; 3]) -> Self {
        Self { cluster: Some(blocks), ..self }
    }

    /// Gives this launch a priority of its own. Lower numbers go first.
    #[must_use]
    #[inline]
    pub const fn with_priority(self, priority: i32) -> Self {
        Self { priority: Some(priority), ..self }
    }

    /// Has all blocks run at once, so that the whole grid can synchronise. They must fit on the GPU, or in the stream's green context.
    #[must_use]
    #[inline]
    pub const fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    /// Lets the kernel start before the previous one on its stream has ended. It must then call
    /// `cudaGridDependencySynchronize` before it reads that one's results or writes any buffer, whose
    /// memory may be that of one which the other still reads. It needs compute capability 9.0.
    #[must_use]
    #[inline]
    pub const fn programmatic(self) -> Self {
        Self { is_programmatic: true, ..self }
    }

    /// Whether the original launch function can express it.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.cluster.is_none()
            && self.priority.is_none()
            && !self.is_cooperative
            && !self.is_programmatic
    }
}

/// How many blocks or threads a shape has.
pub(super) fn size(shape: [u32; 3]) -> u128 {
    shape.map(u128::from).iter().product()
}
