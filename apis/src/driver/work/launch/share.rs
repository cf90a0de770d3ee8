//! Launches whose blocks must run at once, on a part of the GPU.

use super::config::{LaunchConfig, size};
use super::options;
use crate::driver::{Kernel, Stream, cuOccupancyMaxActiveClusters};
use crate::{Error, Result};

/// Refuses a launch that the green context of `stream` could never start. In a capture the driver measures
/// it against the whole GPU, and its replay then hangs.
pub(super) fn ensure_fits(kernel: &Kernel, stream: &Stream, config: &LaunchConfig) -> Result<()> {
    let Some(share) = stream.green_context() else { return Ok(()) };
    let needed: u128 = match config.cluster {
        _ if config.is_cooperative => size(config.grid),
        Some(cluster) => size(cluster),
        None => return Ok(()),
    };
    match stream.context().run(|| resident_blocks(kernel, stream, config, share.multiprocessors()))
    {
        Ok(most) if most < needed => Err(Error::invalid_argument(format_args!(
            "{} cannot be launched with {needed} blocks that run at once: {most} fit in this green context",
            kernel.title()
        ))),
        result => result.map(drop),
    }
}

fn resident_blocks(
    kernel: &Kernel,
    stream: &Stream,
    config: &LaunchConfig,
    multiprocessors: u32,
) -> Result<u128> {
    let Some(cluster) = config.cluster else {
        let threads: u32 = size(config.block).try_into().unwrap_or(u32::MAX);
        let each: u32 = kernel.blocks_per_multiprocessor(threads, config.shared_memory)?;
        return Ok(u128::from(each) * u128::from(multiprocessors));
    };
    let mut clusters: i32 = 0;
    // SAFETY: the kernel, the launch's stream and the output are live.
    options::with(config, stream.raw(), |launch| unsafe {
        cuOccupancyMaxActiveClusters(&raw mut clusters, kernel.as_raw(), launch)
    })?;
    Ok(u128::from(clusters.unsigned_abs()) * size(cluster))
}
