//! Why the driver refused a launch, which its status does not say.

use super::config::{LaunchConfig, size};
use crate::driver::ownership::doubles;
use crate::driver::{CUdevice_attribute as Limit, CUresult, Kernel, Stream};
use crate::{Error, Result};

/// Adds the kernel's name to `error`, and the value and the limit if one was passed.
#[cold]
#[inline(never)]
pub(super) fn explain(
    error: Error,
    kernel: &Kernel,
    stream: &Stream,
    config: &LaunchConfig,
) -> Error {
    if error.status::<CUresult>().is_none()
        || error.is_sticky()
        || doubles::owner_of_handles().is_some()
    {
        return error;
    }
    let cause = doubles::unseen(|| cause(kernel, stream, config)).ok().flatten();
    error.with_log(&match cause {
        Some(cause) => format!("{} cannot be launched {cause}", kernel.title()),
        None => format!("while launching {}", kernel.title()),
    })
}

fn cause(kernel: &Kernel, stream: &Stream, config: &LaunchConfig) -> Result<Option<String>> {
    if kernel.context() != stream.context() {
        return Ok(Some("on a stream of another context".into()));
    }
    let (LaunchConfig { grid, block, shared_memory, .. }, device) =
        (*config, kernel.context().device()?);
    let limit =
        |limit: Limit, axis: usize| device.attribute(Limit(limit.0 + axis as u32)).map(i64::from);

    let (threads, most) = (size(block), kernel.get(Kernel::MAX_THREADS_PER_BLOCK)?);
    if threads > most as u128 {
        return Ok(Some(format!("with {threads} threads in a block: its limit is {most}")));
    }
    let shapes = [
        ("grid", grid, Limit::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
        ("block", block, Limit::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
    ];
    for (name, shape, first) in shapes {
        for (axis, letter) in ["x", "y", "z"].into_iter().enumerate() {
            let most = limit(first, axis)?;
            if !(1..=most).contains(&shape[axis].into()) {
                return Ok(Some(format!(
                    "with a {name} of {shape:?}: {letter} must be from 1 to {most}"
                )));
            }
        }
    }
    let most = kernel.max_shared_memory()?;
    if shared_memory > most {
        return Ok(Some(format!(
            "with {shared_memory} bytes of dynamic shared memory: its limit is {most}"
        )));
    }
    if let Some(cluster) = config.cluster {
        if limit(Limit::CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 0)? == 0 {
            return Ok(Some("in clusters, which this GPU does not have".into()));
        }
        if grid.iter().zip(cluster).any(|(grid, cluster)| cluster == 0 || grid % cluster != 0) {
            return Ok(Some(format!(
                "in clusters of {cluster:?}, which do not divide the grid of {grid:?}"
            )));
        }
        if size(cluster) > 8 && kernel.get(Kernel::ALLOWS_LARGE_CLUSTERS)? == 0 {
            let blocks = size(cluster);
            return Ok(Some(format!(
                "with {blocks} blocks in a cluster: without `ALLOWS_LARGE_CLUSTERS` the limit is 8"
            )));
        }
    }
    let processors = limit(Limit::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0)? as u128;
    let (blocks, most) = (
        size(grid),
        processors * u128::from(kernel.blocks_per_multiprocessor(threads as u32, shared_memory)?),
    );
    Ok((config.is_cooperative && blocks > most)
        .then(|| format!("cooperatively with {blocks} blocks: {most} fit on this GPU at once")))
}
