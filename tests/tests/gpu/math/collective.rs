use std::ptr::null_mut;
use std::thread;

use cuda_api::Status;
use cuda_api::driver::DeviceBuffer;
use cuda_api::libraries::NCCL;
use cuda_api::nccl::*;

use super::{assert_close, on_gpu, pointer, sample};

/// With one rank a plain sum is a copy, so this one scales each rank's share first.
#[test]
#[ignore = "needs a GPU"]
fn nccl_reduces_on_a_non_blocking_communicator() {
    let values = sample(1 << 16, 9);
    let found = on_gpu(&NCCL, |context, stream| {
        let input = DeviceBuffer::from_slice(context, &values)?;
        let output = DeviceBuffer::<f32>::zeroed(context, values.len())?;
        let (mut id, mut comm, mut sum) = (ncclUniqueId::default(), null_mut(), ncclRedOp_t(0));
        let mut config = ncclConfig_t { blocking: 0, ..NCCL_CONFIG_INITIALIZER };
        let (ty, mut scale) = (ncclDataType_t::ncclFloat32, 3.0_f32);
        let on_host = ncclScalarResidence_t::ncclScalarHostImmediate;
        // SAFETY: both buffers hold that many floats, and each step is finished before the next.
        unsafe {
            let finish = |comm| loop {
                let mut state = ncclResult_t::ncclInProgress;
                ncclCommGetAsyncError(comm, &mut state)?;
                match state {
                    ncclResult_t::ncclInProgress => thread::yield_now(),
                    _ => return state.into_result(),
                }
            };
            ncclGetUniqueId(&mut id)?;
            let started = ncclCommInitRankConfig(&mut comm, 1, id, 0, &mut config)?;
            println!("ncclCommInitRankConfig: {started:?}");
            finish(comm)?;
            ncclRedOpCreatePreMulSum(&mut sum, (&raw mut scale).cast(), ty, on_host, comm)?;
            let (from, to) = (pointer(&input), pointer(&output));
            let _queued = ncclAllReduce(from, to, values.len(), ty, sum, comm, stream.as_raw())?;
            finish(comm)?;
            stream.synchronize()?;
            let _finalizing = ncclCommFinalize(comm)?;
            finish(comm)?;
            ncclCommDestroy(comm)?;
        }
        output.to_vec()
    });
    assert_close("all-reduce", &found, &Vec::from_iter(values.iter().map(|x| 3.0 * x)), 0.0);
}
