//! Sums a vector over one process for each GPU, on any number of machines.
//!
//! Start each process with `RANK` and `WORLD_SIZE`. With more than one, rank 0 listens at
//! `MASTER_ADDR` and `MASTER_PORT`, and `LOCAL_RANK` picks the GPU.

use std::error::Error;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{env, ptr, thread};

use cuda_api::driver::{Context, Device, DeviceBuffer, Stream};
use cuda_api::nccl::{
    ncclAllReduce, ncclCommDestroy, ncclCommInitRank, ncclDataType_t, ncclGetUniqueId, ncclRedOp_t,
    ncclUniqueId,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LEN: usize = 1 << 16;

fn main() -> Result<()> {
    let (rank, world): (u16, u16) = (variable("RANK")?, variable("WORLD_SIZE")?);
    if rank >= world {
        return Err("RANK must be less than WORLD_SIZE".into());
    }
    let gpu = if env::var_os("LOCAL_RANK").is_some() { variable("LOCAL_RANK")? } else { 0 };
    let context = Context::primary(Device::get(gpu)?)?;
    let stream = Stream::new(&context)?;
    let share = |rank: u16| (0..LEN as u64).map(move |i| i + u64::from(rank));
    let input = DeviceBuffer::from_slice(&context, &Vec::from_iter(share(rank)))?;
    let output = DeviceBuffer::<u64>::zeroed(&context, LEN)?;

    let id = rendezvous(rank, world)?;
    // SAFETY: both buffers hold `LEN` elements of that type, and outlive the work on the stream.
    context.run(|| unsafe {
        let mut communicator = ptr::null_mut();
        ncclCommInitRank(&mut communicator, world.into(), id, rank.into())?;
        let (from, to) = (input.as_raw() as _, output.as_raw() as _);
        let (ty, sum) = (ncclDataType_t::ncclUint64, ncclRedOp_t::ncclSum);
        // Only a non-blocking communicator can answer "in progress".
        let _queued = ncclAllReduce(from, to, LEN, ty, sum, communicator, stream.as_raw())?;
        stream.synchronize()?;
        ncclCommDestroy(communicator)
    })?;

    let ranks: u64 = (0..world).map(u64::from).sum();
    assert!(output.to_vec()?.into_iter().eq(share(0).map(|i| i * u64::from(world) + ranks)));
    println!("rank {rank} of {world} has the right sum of {LEN} elements");
    Ok(())
}

/// Rank 0 makes the communicator's identifier, and sends it to each of the others.
fn rendezvous(rank: u16, world: u16) -> Result<ncclUniqueId> {
    let address =
        || Ok::<(String, u16), String>((variable("MASTER_ADDR")?, variable("MASTER_PORT")?));
    let mut id = ncclUniqueId::default();
    if rank > 0 {
        let mut bytes = [0; size_of::<ncclUniqueId>()];
        connect(&address()?)?.read_exact(&mut bytes)?;
        id.internal = bytes.map(|byte| byte as _);
        return Ok(id);
    }
    // SAFETY: it writes one identifier.
    unsafe { ncclGetUniqueId(&mut id) }?;
    if world > 1 {
        for peer in TcpListener::bind(address()?)?.incoming().take((world - 1).into()) {
            peer?.write_all(&id.internal.map(|byte| byte.to_ne_bytes()[0]))?;
        }
    }
    Ok(id)
}

/// Rank 0 may be the last to start.
fn connect(address: &(String, u16)) -> io::Result<TcpStream> {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match TcpStream::connect(address) {
            Err(_) if Instant::now() < deadline => thread::sleep(Duration::from_millis(100)),
            result => return result,
        }
    }
}

fn variable<T: FromStr>(name: &str) -> std::result::Result<T, String> {
    let text = env::var(name).map_err(|_| format!("set {name}"))?;
    text.parse().map_err(|_| format!("{name} cannot be `{text}`"))
}
