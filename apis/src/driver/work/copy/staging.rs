//! Large copies from and to pageable memory.
//!
//! The driver moves such memory through pinned blocks on one thread, and that thread's `memcpy` is
//! what limits it. Here several threads do so, each with a stream and two blocks of its own.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::{LazyLock, Mutex};
use std::thread;

use crate::Result;
use crate::driver::ownership::lock;
use crate::driver::{CUdeviceptr, Context, Event, PinnedBuffer, Stream};
use crate::driver::{cuMemcpyDtoHAsync_v2, cuMemcpyHtoDAsync_v2};
use crate::libraries::DRIVER;
use crate::stack::is_doubled;

/// Pinning takes 0.7 ms for each MiB, which the first large copy pays for all blocks.
const BLOCK: usize = 1 << 20;

/// Below `smallest` bytes, starting the threads takes longer than they save.
fn threads_for(size: usize, smallest: usize, fewest: usize) -> Option<usize> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    // Doubles cannot leave their thread.
    (size >= smallest && *CORES >= fewest && !is_doubled(&DRIVER))
        .then(|| (size / (4 * BLOCK)).min(*CORES).min(12))
}

/// How many threads should upload `size` bytes, if that beats the driver.
pub(super) fn threads_for_upload(size: usize) -> Option<usize> {
    threads_for(size, 16 << 20, 2)
}

/// The driver is quicker in this direction, so it takes more threads to beat it.
pub(super) fn threads_for_download(size: usize) -> Option<usize> {
    threads_for(size, 32 << 20, 4)
}

/// One thread's stream, and its blocks, each with the end of the last copy that used it.
struct Worker {
    stream: Stream,
    blocks: [(PinnedBuffer<u8>, Event); 2],
}

impl Worker {
    fn new(context: &Context) -> Result<Self> {
        let block =
            || -> Result<_> { Ok((context.alloc_pinned(BLOCK)?, Event::untimed(context)?)) };
        Ok(Self { stream: context.stream()?, blocks: [block()?, block()?] })
    }

    /// Runs `work`, and leaves no copy in flight.
    fn run(mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let worked = work(&mut self);
        let finished = self.stream.finish(Ok(()));
        if finished.is_err() {
            // That makes their drop wait.
            self.blocks.iter().for_each(|(block, _)| _ = block.as_raw());
        }
        worked.and(finished)
    }
}

/// Has so many threads, of which the caller's is one, each run `work` with a worker of its own.
fn in_parallel(
    context: &Context,
    threads: usize,
    work: &(dyn Fn(&mut Worker) -> Result<()> + Sync),
) -> Result<()> {
    // This thread makes all workers, since that can run destructors of the program's that were put off.
    let own: Worker = Worker::new(context)?;
    thread::scope(|scope| {
        // The others can do without one that fails to start.
        let start = |_| {
            let worker: Worker = Worker::new(context).ok()?;
            let help = || context.run(|| worker.run(work));
            thread::Builder::new().name("cuda-copy".into()).spawn_scoped(scope, help).ok()
        };
        let helpers = Vec::from_iter((1..threads).filter_map(start));
        let own: Result<()> = own.run(work);
        let join = |helper: thread::ScopedJoinHandle<'_, _>| {
            helper.join().unwrap_or_else(|panic| resume_unwind(panic))
        };
        helpers.into_iter().map(join).fold(own, Result::and)
    })
}

/// # Safety
/// `to` must have room for `from`, and no work that is queued may use it.
pub(super) unsafe fn upload(
    context: &Context,
    from: &[u8],
    to: CUdeviceptr,
    threads: usize,
) -> Result<()> {
    let chunks = Mutex::new(from.chunks(BLOCK).zip((to..).step_by(BLOCK)));
    let next = || lock(&chunks).next();
    in_parallel(context, threads, &|Worker { stream, blocks }| {
        while let Some((chunk, to)) = next() {
            let (block, used) = &mut blocks[0];
            used.wait()?;
            block[..chunk.len()].copy_from_slice(chunk);
            // SAFETY: both have room for the chunk, and the block is left alone until `used` is done.
            stream.with_context_current(|stream| unsafe {
                cuMemcpyHtoDAsync_v2(to, block.address().cast(), chunk.len(), stream)
            })?;
            stream.record_unguarded(used)?;
            blocks.swap(0, 1);
        }
        Ok(())
    })
}

/// # Safety
/// `from` must have as many bytes as `to`, and no work that is queued may write them.
pub(super) unsafe fn download(
    context: &Context,
    from: CUdeviceptr,
    to: &mut [u8],
    threads: usize,
) -> Result<()> {
    let chunks = Mutex::new(to.chunks_mut(BLOCK).zip((from..).step_by(BLOCK)));
    let next = || lock(&chunks).next();
    in_parallel(context, threads, &|Worker { stream, blocks }| {
        let mut arriving: Option<&mut [u8]> = None;
        loop {
            let (requested, [(block, filled), (earlier, earlier_filled)]) = (next(), &*blocks);
            if let Some((chunk, from)) = &requested {
                // SAFETY: both have room for the chunk, and the block is not read until `filled` is done.
                stream.with_context_current(|stream| unsafe {
                    cuMemcpyDtoHAsync_v2(block.address().cast(), *from, chunk.len(), stream)
                })?;
                stream.record_unguarded(filled)?;
            }
            if let Some(chunk) = arriving {
                earlier_filled.wait()?;
                chunk.copy_from_slice(&earlier[..chunk.len()]);
            }
            let Some((chunk, _)) = requested else { return Ok(()) };
            arriving = Some(chunk);
            blocks.swap(0, 1);
        }
    })
}
