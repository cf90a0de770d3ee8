//! `graphics.c` has the other side. The bundle builds it, and `run.sh` says where it is.

use std::ffi::c_int;
use std::os::fd::{FromRawFd, OwnedFd};

use cuda_api::driver::*;
use cuda_api_tests::Kernels;

use crate::context;

const WORDS: usize = 1024;

/// # Safety
/// `F` must be the type of the function.
unsafe fn function<F: Copy>(name: &str) -> F {
    let path = std::env::var_os("CUDA_API_TEST_GRAPHICS")
        .expect("CUDA_API_TEST_GRAPHICS names graphics.so");
    // SAFETY: the library is ours, and stays loaded. The caller vouches for the type.
    unsafe { *Box::leak(Box::new(libloading::Library::new(path).unwrap())).get(name).unwrap() }
}

#[test]
#[ignore = "needs a GPU, and Vulkan"]
fn vulkan_and_a_kernel_take_turns_with_one_buffer() {
    let context = context();
    let (kernels, stream) = (Kernels::load(&context).unwrap().declared, context.stream().unwrap());
    let (uuid, mut descriptors, mut size, mut found) =
        (context.device().unwrap().uuid().unwrap(), [0; 3], 0, [0; WORDS]);
    // SAFETY: these are the C functions, and the descriptors that they export.
    let (mut words, timeline, binary) = unsafe {
        function::<extern "C" fn(&[u8; 16], &mut [c_int; 3], &mut usize)>("vulkan_begin")(
            &uuid,
            &mut descriptors,
            &mut size,
        );
        let [memory, timeline, binary] = descriptors.map(|it| OwnedFd::from_raw_fd(it));
        (
            stream.import_vulkan::<u32>(memory, size, false).unwrap(),
            VulkanSemaphore::import_timeline(&context, timeline).unwrap(),
            VulkanSemaphore::import_binary(&context, binary).unwrap(),
        )
    };
    let ones = stream.alloc_from(&[1; WORDS]).unwrap();
    stream.wait_for_semaphore(&timeline, 1).unwrap();
    kernels.spin(&stream, LaunchConfig::for_elements(1), 50_000_000).unwrap();
    kernels
        .accumulate(&stream, LaunchConfig::for_elements(WORDS), words.slice_mut(..WORDS), &ones)
        .unwrap();
    stream.signal_semaphore(&binary, 0).unwrap();
    assert!(!stream.is_done().unwrap());
    // SAFETY: as above.
    unsafe { function::<extern "C" fn(&mut [u32; WORDS])>("vulkan_fill_and_read")(&mut found) };
    assert_eq!(found, [8; WORDS]);
    assert_eq!(words.slice(..WORDS).to_vec().unwrap(), found);

    let not_memory = std::fs::File::open("/dev/null").unwrap().into();
    // SAFETY: the driver refuses it.
    unsafe { stream.import_vulkan::<u8>(not_memory, size, false) }.unwrap_err();
}

#[test]
#[ignore = "needs a GPU, and EGL"]
fn opengl_sees_what_a_kernel_wrote_to_its_buffer() {
    let context = context();
    let (kernels, [stream, other]) =
        (Kernels::load(&context).unwrap().declared, [(); 2].map(|()| context.stream().unwrap()));
    // SAFETY: these are the C functions. The first leaves its context current.
    let (mut buffer, read) = unsafe {
        let name = function::<extern "C" fn(&[u32; WORDS]) -> u32>("opengl_begin")(&[5; WORDS]);
        GlBuffer::register(&context, name + 1).unwrap_err();
        (
            GlBuffer::register(&context, name).unwrap(),
            function::<extern "C" fn(&mut [u32; WORDS])>("opengl_read"),
        )
    };
    let (ones, mut found) = (stream.alloc_from(&[1; WORDS]).unwrap(), [0; WORDS]);
    for (expected, on) in [(6, &stream), (7, &other)] {
        let add = |words: DeviceViewMut<u32>| {
            kernels.spin(on, LaunchConfig::for_elements(1), 50_000_000)?;
            kernels.accumulate(on, LaunchConfig::for_elements(WORDS), words, &ones)
        };
        buffer.map(&stream, add).unwrap();
        read(&mut found);
        assert_eq!(found, [expected; WORDS]);
    }
    let record = |words: DeviceViewMut<u32>| RecordedGraph::record(&stream, |it| it.fill(words, 0));
    let (mut graph, ()) = buffer.map(&stream, record).unwrap();
    assert!(graph.replay(&stream).unwrap_err().to_string().contains("given up"));
    let panics = |_: DeviceViewMut<u8>| -> cuda_api::Result<()> { panic!("on purpose") };
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| buffer.map(&stream, panics)))
        .unwrap_err();
    let retires = |_: DeviceViewMut<u8>| Ok::<_, cuda_api::Error>(other.clone().into_raw());
    let raw = buffer.map(&other, retires).unwrap();
    // SAFETY: it was just given up.
    drop(unsafe { Stream::from_raw(&context, raw) });
    assert_eq!(buffer.map(&stream, |words: DeviceViewMut<u32>| words.to_vec()).unwrap(), found);
}
