//! Memory from streams, its order, and copies of pageable memory.

use std::ffi::{c_int, c_void};

use cuda_api::driver::*;
use cuda_api::{cuda_api, nvrtc};
use cudarc::driver::{CudaContext, PushKernelArg};

use crate::BASELINE;
use crate::measure::{ALL, Result, Side, compare, compare_beside};

#[cuda_api(lib = BASELINE, status = CUresult)]
unsafe extern "C" {
    fn c_launch_with(
        count: c_int,
        kernel: CUfunction,
        stream: CUstream,
        buffers: *const CUdeviceptr,
    ) -> CUresult;
    fn c_request(kernel: CUfunction, stream: CUstream, host: *mut c_void, size: usize) -> CUresult;
    fn c_double_buffer(
        count: c_int,
        kernel: CUfunction,
        streams: *const CUstream,
        events: *const CUevent,
        buffers: *const CUdeviceptr,
        hosts: *const *mut u8,
        size: usize,
        nanoseconds: u32,
    ) -> CUresult;
}

/// Calls of C on a stream of ours. With `as_raw`, our own calls would have to look out for foreign captures.
struct OnStream;

#[cuda_api]
impl OnStream {
    #[unsafe(call(c_launch_with(count, kernel, stream, buffers)))]
    unsafe fn launch(
        count: c_int,
        kernel: &Kernel,
        stream: &Stream,
        buffers: &[CUdeviceptr; 3],
    ) -> cuda_api::Result<()>;

    #[unsafe(call(c_request(kernel, stream, host, host.len())))]
    unsafe fn request(kernel: &Kernel, stream: &Stream, host: &mut [u8]) -> cuda_api::Result<()>;
}

const SOURCE: &str = r#"
    extern "C" __global__ void one(char *) {}
    extern "C" __global__ void three(const char *, const char *, char *) {}
    extern "C" __global__ void spin(char *, unsigned nanoseconds) {
        unsigned long long start, now;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
        do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < nanoseconds);
    }"#;
#[cuda_api(kernels = Ops, source = SOURCE)]
unsafe extern "C" {
    safe fn three(
        #[slice(len = MIB)] a: *const u8,
        #[slice(len = MIB)] b: *const u8,
        #[slice(len = MIB)] c: *mut u8,
    );
}

const ONE: LaunchConfig = LaunchConfig::new([1; 3], [1; 3]);
const THEIR_ONE: cudarc::driver::LaunchConfig =
    cudarc::driver::LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
const MIB: usize = 1 << 20;

pub(crate) fn run(context: &Context) -> Result {
    let ptx = nvrtc::compile_ptx(SOURCE, &[])?;
    let module = Module::load(context, &ptx)?;
    let [one, three, spin] =
        [module.kernel("one")?, module.kernel("three")?, module.kernel("spin")?];
    let theirs = CudaContext::new(0)?;
    let their_module = theirs.load_module(ptx.as_ptx().ok_or("not PTX")?.into())?;
    let [their_one, their_three] =
        [their_module.load_function("one")?, their_module.load_function("three")?];
    let (stream, their_stream) = (context.stream()?, theirs.new_stream()?);
    let plain = DeviceBuffer::<u8>::zeroed(context, MIB)?;
    let addresses = [plain.as_raw(); 3];
    let (a, b, mut c) =
        (stream.alloc::<u8>(MIB)?, stream.alloc::<u8>(MIB)?, stream.alloc::<u8>(MIB)?);
    let their = || their_stream.alloc_zeros::<u8>(MIB);
    let (their_a, their_b, mut their_c) = (their()?, their()?, their()?);
    let c_launch = |count, kernel: &Kernel| {
        // SAFETY: the kernel takes up to three pointers, and follows none.
        unsafe { OnStream::launch(count, kernel, &stream, &addresses) }
    };

    // SAFETY: the kernels take these arguments and touch no memory, and every size is its buffer's.
    unsafe {
        compare(
            context,
            "allocate 1 MiB, launch, drop",
            ALL,
            (1500, 100),
            |side, count| match side {
                Side::Ours => Ok((0..count).try_for_each(|_| {
                    stream.launch(&one, ONE, (&mut stream.alloc::<u8>(MIB)?,))
                })?),
                Side::C => Ok(c_launch(count, &one)?),
                Side::Cudarc => Ok((0..count).try_for_each(|_| {
                    let mut temporary = their_stream.alloc::<u8>(MIB)?;
                    their_stream
                        .launch_builder(&their_one)
                        .arg(&mut temporary)
                        .launch(THEIR_ONE)
                        .map(drop)
                })?),
            },
        )?;
        compare(
            context,
            "launch with three buffers",
            ALL,
            (1500, 100),
            |side, count| match side {
                Side::Ours => {
                    Ok((0..count).try_for_each(|_| stream.launch(&three, ONE, (&a, &b, &mut c)))?)
                }
                Side::C => Ok(c_launch(count, &three)?),
                Side::Cudarc => Ok((0..count).try_for_each(|_| {
                    let mut launch = their_stream.launch_builder(&their_three);
                    launch.arg(&their_a).arg(&their_b).arg(&mut their_c).launch(THEIR_ONE).map(drop)
                })?),
            },
        )?;

        let ops = Ops::compile(context)?;
        let declared = ops.kernel_named("three").ok_or("it is declared")?;
        compare(context, "the same, declared", &ALL[..2], (1500, 100), |side, count| match side {
            Side::C => Ok(c_launch(count, declared)?),
            _ => Ok((0..count).try_for_each(|_| ops.three(&stream, ONE, &a, &b, &mut c))?),
        })?;

        let (busy, mut host) = (context.stream()?, [1_u8; 1024]);
        let occupy = || Ok(busy.launch(&spin, ONE, (0_u64, 50_000_000_u32))?);
        compare_beside(
            context,
            "a request beside a 50 ms kernel",
            ALL,
            (15, 20),
            occupy,
            |side, count| {
                (0..count).try_for_each(|_| match side {
                    Side::Ours => {
                        let mut values = stream.alloc_from(&host)?;
                        stream.launch(&one, ONE, (&mut values,))?;
                        Ok(values.read(0, &mut host)?)
                    }
                    Side::C => Ok(OnStream::request(&one, &stream, &mut host)?),
                    Side::Cudarc => {
                        let mut values = their_stream.clone_htod(&host)?;
                        their_stream
                            .launch_builder(&their_one)
                            .arg(&mut values)
                            .launch(THEIR_ONE)?;
                        their_stream.memcpy_dtoh(&values, &mut host)?;
                        Ok(their_stream.synchronize()?)
                    }
                })
            },
        )?;
    }
    double_buffering(context, &spin)?;
    held(context)
}

/// Each round uploads 4 MiB on one stream, and computes for about as long on another.
fn double_buffering(context: &Context, spin: &Kernel) -> Result {
    const SIZE: usize = 4 * MIB;
    const NANOSECONDS: u32 = 80_000;
    let (copier, worker) = (context.stream()?, context.stream()?);
    let mut buffers = [worker.alloc::<u8>(SIZE)?, worker.alloc::<u8>(SIZE)?];

    let pair = || {
        Ok::<_, cuda_api::Error>([
            PinnedBuffer::<u8>::zeroed(context, SIZE)?,
            PinnedBuffer::zeroed(context, SIZE)?,
        ])
    };
    let (c_streams, c_hosts) = ([context.stream()?, context.stream()?], pair()?);
    let c_buffers =
        [DeviceBuffer::<u8>::zeroed(context, SIZE)?, DeviceBuffer::zeroed(context, SIZE)?];
    let event = |_| Event::with_flags(context, CUevent_flags::CU_EVENT_DISABLE_TIMING);
    let c_events = (0..4).map(event).collect::<cuda_api::Result<Vec<_>>>()?;

    let theirs = CudaContext::new(0)?;
    let ptx = nvrtc::compile_ptx(SOURCE, &[])?;
    let their_spin =
        theirs.load_module(ptx.as_ptx().ok_or("not PTX")?.into())?.load_function("spin")?;
    let (their_copier, their_worker) = (theirs.new_stream()?, theirs.new_stream()?);
    let mut their_buffers =
        [their_worker.alloc_zeros::<u8>(SIZE)?, their_worker.alloc_zeros(SIZE)?];

    // SAFETY: the kernel takes these arguments and touches no memory, and every size is its buffer's.
    unsafe {
        let mut their_hosts = [theirs.alloc_pinned::<u8>(SIZE)?, theirs.alloc_pinned(SIZE)?];
        compare(context, "double-buffered upload and compute", ALL, (40, 100), |side, count| {
            let mut uploads = [None, None];
            match side {
                Side::Ours => (0..count as usize).try_for_each(|round| {
                    let (upload, buffer) = (&mut uploads[round % 2], &mut buffers[round % 2]);
                    let host =
                        upload.take().map_or_else(|| context.alloc_pinned(SIZE), Pending::wait)?;
                    *upload = Some(copier.try_upload(host, &mut *buffer)?);
                    worker.launch(spin, ONE, (&*buffer, NANOSECONDS))
                })?,
                Side::C => c_double_buffer(
                    count,
                    spin.as_raw(),
                    c_streams.each_ref().map(Stream::as_raw).as_ptr(),
                    Vec::from_iter(c_events.iter().map(Event::as_raw)).as_ptr(),
                    c_buffers.each_ref().map(DeviceBuffer::as_raw).as_ptr(),
                    c_hosts.each_ref().map(PinnedBuffer::as_raw).as_ptr(),
                    SIZE,
                    NANOSECONDS,
                )?,
                Side::Cudarc => (0..count as usize).try_for_each(|round| {
                    let (host, buffer) =
                        (&mut their_hosts[round % 2], &mut their_buffers[round % 2]);
                    host.as_mut_slice()?;
                    their_copier.memcpy_htod(host, buffer)?;
                    their_worker
                        .launch_builder(&their_spin)
                        .arg(&*buffer)
                        .arg(&NANOSECONDS)
                        .launch(THEIR_ONE)
                        .map(drop)
                })?,
            }
            Ok(context.synchronize()?)
        })
    }
}

/// A thousand buffers of 256 bytes to 64 MiB are replaced at random, a million times.
fn held(context: &Context) -> Result {
    let (pool, stream) = (context.memory_pool()?, context.stream()?);
    pool.trim()?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut buffers = Vec::from_iter((0..1000).map(|_| None::<DeviceBuffer<u8>>));
    let (mut in_use, mut peak) = (0, 0);
    for _ in 0..1_000_000 {
        let (slot, size) =
            (random.usize(..buffers.len()), (8.0 + 18.0 * random.f64()).exp2() as usize);
        in_use = in_use + size - buffers[slot].take().map_or(0, |old| old.len());
        (buffers[slot], peak) = (Some(stream.alloc(size)?), in_use.max(peak));
    }
    let held = pool.statistics()?.reserved;
    println!(
        "{} MiB are held for a peak of {} MiB in use: {:.3}",
        held / MIB,
        peak / MIB,
        held as f64 / peak as f64
    );
    drop(buffers);
    Ok(pool.trim()?)
}

/// Each side waits until the copy has landed.
pub(crate) fn pageable(context: &Context) -> Result {
    let (stream, their_stream) = (context.stream()?, CudaContext::new(0)?.new_stream()?);
    let mut all = vec![1_u8; 1 << 30];
    for size in [8, 12, 16, 18, 20, 21, 22, 23, 24, 25, 26, 28, 30].map(|power| 1_usize << power) {
        let (host, mut ours) = (&mut all[..size], stream.alloc::<u8>(size)?);
        let (plain, mut theirs) =
            (DeviceBuffer::<u8>::zeroed(context, size)?, their_stream.alloc_zeros::<u8>(size)?);
        let turns = ((1 << 31) / size).clamp(7, 301);
        let name = |direction| format!("{} KiB {direction}", size as f64 / 1024.0);
        compare(context, &name("up"), ALL, (turns, 1), |side, _| match side {
            Side::Ours => Ok(ours.write(0, host)?),
            // SAFETY: both have that size.
            Side::C => Ok(context.run(|| unsafe {
                cuMemcpyHtoD_v2(plain.as_raw(), host.as_ptr().cast(), size)?;
                cuStreamSynchronize(CU_STREAM_LEGACY)
            })?),
            Side::Cudarc => Ok(their_stream
                .memcpy_htod(&*host, &mut theirs)
                .and_then(|()| their_stream.synchronize())?),
        })?;
        compare(context, &name("down"), ALL, (turns, 1), |side, _| match side {
            Side::Ours => Ok(ours.read(0, host)?),
            // SAFETY: as above.
            Side::C => Ok(context.run(|| unsafe {
                cuMemcpyDtoH_v2(host.as_mut_ptr().cast(), plain.as_raw(), size)
            })?),
            Side::Cudarc => Ok(their_stream
                .memcpy_dtoh(&theirs, &mut *host)
                .and_then(|()| their_stream.synchronize())?),
        })?;
    }
    Ok(())
}
