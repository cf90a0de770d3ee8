//! Launches whose blocks must run at once, on a part of the GPU.

use super::config::{LaunchConfig, size};
use super::options;
use crate::driver::generated::*;
use crate::driver::{GreenContext, Kernel, Stream};
use crate::{Error, Result};

impl GreenContext {
    /// Refuses a launch on its `stream` that could never start. In a capture the driver measures that
    /// against the whole GPU, and the replay then hangs.
    #[inline(never)]
    pub(super) fn ensure_room(
        &self,
        kernel: &Kernel,
        stream: &Stream,
        config: &LaunchConfig,
    ) -> Result<()> {
        let cluster: Option<[u32; 3]> = match config.cluster {
            None => compiled_cluster(kernel)?,
            given => given,
        };
        let Some(together) = config.is_cooperative.then_some(config.grid).or(cluster) else {
            return Ok(());
        };
        let most: u128 = match cluster {
            Some(cluster) => {
                size(cluster) * clusters(kernel, stream, &config.with_cluster(cluster))?
            }
            None => blocks_on_each(kernel, config)? * u128::from(self.multiprocessors()),
        };
        match size(together) {
            needed if needed <= most => Ok(()),
            needed => Err(Error::invalid_argument(format_args!(
                "{} cannot be launched with {needed} blocks that run at once: {most} fit in this green context",
                kernel.title()
            ))),
        }
    }
}

/// The cluster that the kernel's source asks for.
fn compiled_cluster(kernel: &Kernel) -> Result<Option<[u32; 3]>> {
    let extent = |key: CUfunction_attribute| {
        let mut value: i32 = 0;
        // SAFETY: the kernel and the output are live.
        unsafe { cuFuncGetAttribute(&raw mut value, key, kernel.as_raw()) }
            .map(|()| value.unsigned_abs())
    };
    Ok(match extent(CUfunction_attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)? {
        0 => None,
        width => Some([
            width,
            extent(CUfunction_attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)?,
            extent(CUfunction_attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)?,
        ]),
    })
}

/// How many of its blocks one multiprocessor runs at once.
fn blocks_on_each(kernel: &Kernel, config: &LaunchConfig) -> Result<u128> {
    let threads: u32 = size(config.block).try_into().unwrap_or(u32::MAX);
    kernel.blocks_per_multiprocessor(threads, config.shared_memory).map(u128::from)
}

/// How many of its clusters the multiprocessors of `stream` run at once.
fn clusters(kernel: &Kernel, stream: &Stream, config: &LaunchConfig) -> Result<u128> {
    let mut count: i32 = 0;
    // SAFETY: the kernel, the stream and the output are live.
    let ask = |launch: &CUlaunchConfig| unsafe {
        cuOccupancyMaxActiveClusters(&raw mut count, kernel.as_raw(), launch)
    };
    kernel.context().run(|| options::with(config, stream.raw(), ask))?;
    Ok(count.unsigned_abs().into())
}
