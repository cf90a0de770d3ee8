//! A launch that has options, in the driver's form.

use super::LaunchConfig;
use crate::driver::generated::*;

/// Gives `call` the driver's description of a launch on `stream`.
pub(super) fn with<T>(
    config: &LaunchConfig,
    stream: CUstream,
    call: impl FnOnce(&CUlaunchConfig) -> T,
) -> T {
    use CUlaunchAttributeID as Id;
    let (mut attributes, mut count) = ([CUlaunchAttribute::default(); 4], 0);
    let mut add = |id: Id, set: &dyn Fn(&mut CUlaunchAttributeValue)| {
        attributes[count].id = id;
        set(&mut attributes[count].value);
        count += 1;
    };
    if let Some([x, y, z]) = config.cluster {
        add(Id::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &|it| {
            it.clusterDim = CUlaunchAttributeValue_clusterDim { x, y, z }
        });
    }
    if let Some(priority) = config.priority {
        add(Id::CU_LAUNCH_ATTRIBUTE_PRIORITY, &|it| it.priority = priority);
    }
    if config.is_cooperative {
        add(Id::CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &|it| it.cooperative = 1);
    }
    if config.is_programmatic {
        add(Id::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, &|it| {
            it.programmaticStreamSerializationAllowed = 1
        });
    }
    let LaunchConfig { grid, block, shared_memory, .. } = *config;
    let launch = CUlaunchConfig {
        gridDimX: grid[0],
        gridDimY: grid[1],
        gridDimZ: grid[2],
        blockDimX: block[0],
        blockDimY: block[1],
        blockDimZ: block[2],
        sharedMemBytes: shared_memory,
        hStream: stream,
        attrs: attributes.as_mut_ptr(),
        numAttrs: count as u32,
    };
    call(&launch)
}
