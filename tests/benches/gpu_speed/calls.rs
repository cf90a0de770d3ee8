//! Single calls, and copies of pinned memory.

use std::ffi::{c_int, c_void};
use std::{fs, thread};

use cuda_api::cufile::{CUfileHandle_t, Driver, File};
use cuda_api::driver::*;
use cuda_api::{cuda_api, nvrtc};
use cudarc::driver::CudaContext;

use crate::BASELINE;
use crate::measure::{ALL, Result, Side, compare};

#[cuda_api(lib = BASELINE, status = CUresult)]
unsafe extern "C" {
    fn c_launch(count: c_int, kernel: CUfunction, stream: CUstream) -> CUresult;
    fn c_capture(count: c_int, kernel: CUfunction, stream: CUstream) -> CUresult;
    fn c_event(count: c_int, event: CUevent, stream: CUstream) -> CUresult;
    fn c_to_host(
        count: c_int,
        #[slice(len = size)] to: *mut c_void,
        size: usize,
        from: CUdeviceptr,
    ) -> CUresult;
    fn c_to_device(
        count: c_int,
        to: CUdeviceptr,
        #[slice(len = size)] from: *const c_void,
        size: usize,
    ) -> CUresult;
    fn c_file_read(count: c_int, file: CUfileHandle_t, to: CUdeviceptr, size: usize) -> CUresult;
}

/// Has a thread for each of `streams` launch `count` times, while another captures on `captured`.
///
/// # Safety
/// `kernel` must take nothing and do nothing.
unsafe fn launch_on_threads(
    side: Side,
    count: c_int,
    kernel: &Kernel,
    streams: &[Stream],
    captured: Option<&Stream>,
) -> Result {
    let config = LaunchConfig::new([1; 3], [1; 3]);
    // SAFETY: the handles are live, and the caller vouches for the kernel.
    let launch = |stream: &Stream, count| unsafe {
        match side {
            Side::C => c_launch(count, kernel.as_raw(), stream.as_raw()),
            _ => (0..count).try_for_each(|_| stream.launch(kernel, config, ())),
        }
    };
    let capture = |stream: &Stream| match side {
        // SAFETY: as above.
        Side::C => unsafe { c_capture(1, kernel.as_raw(), stream.as_raw()) },
        _ => Graph::capture(stream, |stream| launch(stream, 1)).map(drop),
    };
    thread::scope(|scope| {
        let start = |stream| scope.spawn(move || kernel.context().run(|| launch(stream, count)));
        let launchers = Vec::from_iter(streams.iter().map(start));
        if let Some(stream) = captured {
            while !launchers.iter().all(|launcher| launcher.is_finished()) {
                capture(stream)?;
            }
        }
        launchers.into_iter().try_for_each(|launcher| Ok(launcher.join().expect("it panicked")?))
    })
}

pub(crate) fn run(context: &Context) -> Result {
    const LARGE: usize = 256 << 20;
    let theirs = CudaContext::new(0)?;
    let (driver, their_stream) = (Driver::open()?, theirs.new_stream()?);
    let ptx = nvrtc::compile_ptx(r#"extern "C" __global__ void empty() {}"#, &[])?;
    let their_kernel =
        theirs.load_module(ptx.as_ptx().ok_or("not PTX")?.into())?.load_function("empty")?;
    let (their_event, their_word) = (theirs.new_event(None)?, their_stream.alloc_zeros::<u8>(4)?);

    // SAFETY: cudarc's handles outlive ours. All sides use the same, so that only the calls differ.
    let (stream, kernel, event) = unsafe {
        (
            Stream::borrow_raw(context, their_stream.cu_stream().cast()),
            Kernel::borrow_raw(context, their_kernel.cu_function().cast()),
            std::mem::ManuallyDrop::new(Event::from_raw(context, their_event.cu_event().cast())),
        )
    };
    let (word, mut host_word) = (DeviceBuffer::<u8>::zeroed(context, 4)?, [0; 4]);
    let (mut large, mut host) =
        (DeviceBuffer::<u8>::zeroed(context, LARGE)?, PinnedBuffer::<u8>::zeroed(context, LARGE)?);
    let non_blocking = |_| Stream::with_flags(context, CUstream_flags::CU_STREAM_NON_BLOCKING, 0);
    let streams = (0..5).map(non_blocking).collect::<cuda_api::Result<Vec<_>>>()?;
    let temporary = tempfile::NamedTempFile::new_in("/dev/shm")?;
    fs::write(&temporary, &host[..LARGE / 4])?;
    let file = File::register(&driver, temporary.reopen()?)?;

    let config = LaunchConfig::new([1; 3], [1; 3]);
    let their_config = cudarc::driver::LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (1, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: the kernel takes nothing and does nothing, every handle is live, and every size is its buffer's.
    unsafe {
        compare(context, "empty launch", ALL, (1500, 100), |side, count| match side {
            Side::Ours => Ok((0..count).try_for_each(|_| stream.launch(&kernel, config, ()))?),
            Side::C => Ok(c_launch(count, kernel.as_raw(), stream.as_raw())?),
            Side::Cudarc => Ok((0..count).try_for_each(|_| {
                their_stream.launch_builder(&their_kernel).launch(their_config).map(drop)
            })?),
        })?;
        for (name, captured) in [("4 threads launch", None), ("and a 5th captures", streams.get(4))]
        {
            compare(context, name, &ALL[..2], (150, 2000), |side, count| {
                launch_on_threads(side, count, &kernel, &streams[..4], captured)
            })?;
        }
        compare(context, "event record and query", ALL, (1500, 100), |side, count| match side {
            Side::Ours => Ok((0..count).try_for_each(|_| {
                stream.record(&event).and_then(|()| event.is_done().map(drop))
            })?),
            Side::C => Ok(c_event(count, event.as_raw(), stream.as_raw())?),
            Side::Cudarc => Ok((0..count).try_for_each(|_| {
                their_event
                    .record(&their_stream)
                    .and_then(|()| their_event.try_is_complete().map(drop))
            })?),
        })?;
        compare(context, "4 bytes to the host", ALL, (1500, 30), |side, count| match side {
            Side::Ours => Ok((0..count).try_for_each(|_| word.read(0, &mut host_word))?),
            Side::C => Ok(c_to_host(count, &mut host_word, word.as_raw())?),
            Side::Cudarc => Ok((0..count)
                .try_for_each(|_| their_stream.memcpy_dtoh(&their_word, &mut host_word))?),
        })?;
        compare(context, "256 MiB to the device", &ALL[..2], (40, 1), |side, count| match side {
            Side::C => Ok(c_to_device(count, large.as_raw(), &host)?),
            _ => Ok(large.write(0, &host)?),
        })?;
        compare(context, "256 MiB to the host", &ALL[..2], (40, 1), |side, count| match side {
            Side::C => Ok(c_to_host(count, &mut host, large.as_raw())?),
            _ => Ok(large.read(0, &mut host)?),
        })?;
        compare(context, "64 MiB through cuFile", &ALL[..2], (60, 1), |side, count| match side {
            Side::C => Ok(c_file_read(count, file.as_raw(), large.as_raw(), LARGE / 4)?),
            _ => Ok(file.read_at(&mut large, ..LARGE / 4, 0).map(drop)?),
        })
    }
}
