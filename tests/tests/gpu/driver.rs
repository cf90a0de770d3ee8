use std::time::Duration;

use cuda_api::driver::{
    CUresult, Context, DeviceBuffer, Event, Graph, Kernel, LaunchConfig, Linker, Module,
    PinnedBuffer, Stream,
};
use cuda_api::{DeviceCode, nvfatbin, nvjitlink};
use cuda_api_tests::elsewhere;

use crate::{architecture, compile, context, load};

/// Waits `nanoseconds`, then adds one.
const INCREMENT: &str = r#"extern "C" __global__ void run(int *x, unsigned nanoseconds) {
    for (; nanoseconds >= 1000000; nanoseconds -= 1000000) __nanosleep(1000000);
    *x += 1;
}"#;

fn incrementer(context: &Context) -> Kernel {
    load(context, &compile(INCREMENT, &[]).cubin().unwrap())
}

fn increment(
    stream: &Stream,
    kernel: &Kernel,
    counter: &DeviceBuffer<i32>,
    delay: Duration,
) -> cuda_api::Result<()> {
    // SAFETY: these are the parameters of every kernel in this file, and one thread runs.
    unsafe {
        stream.launch(kernel, LaunchConfig::new([1; 3], [1; 3]), (counter, delay.as_nanos() as u32))
    }
}

/// What `code` makes of a counter that starts at 20.
fn result_of(context: &Context, code: &DeviceCode) -> i32 {
    let counter = DeviceBuffer::from_slice(context, &[20]).unwrap();
    increment(&Stream::new(context).unwrap(), &load(context, code), &counter, Duration::ZERO)
        .unwrap();
    counter.to_vec().unwrap()[0]
}

const SLOW: Duration = Duration::from_millis(200);

#[test]
#[ignore = "needs a GPU"]
fn memory_makes_a_round_trip() {
    let context = context();
    let (stream, values) = (Stream::new(&context).unwrap(), Vec::from_iter(0..1_u32 << 22));
    let [mut first, mut second] =
        [0, 1].map(|extra| DeviceBuffer::zeroed(&context, values.len() + extra).unwrap());
    let mut host = stream
        .upload(PinnedBuffer::from_slice(&context, &values).unwrap(), &mut first, 0)
        .unwrap()
        .wait()
        .unwrap();
    host.fill(0);
    stream.copy(&first, &mut second, 1).unwrap();
    assert!(*stream.download(&second, 1, host).unwrap().wait().unwrap() == values);
    assert_eq!(second.to_vec().unwrap()[..3], [0, 0, 1]);
    assert_eq!(
        DeviceBuffer::<u8>::zeroed(&context, 1 << 50).unwrap_err().status(),
        Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY)
    );
    let mut empty = DeviceBuffer::<u32>::zeroed(&context, 0).unwrap();
    stream
        .upload(PinnedBuffer::zeroed(&context, 0).unwrap(), &mut empty, 0)
        .unwrap()
        .wait()
        .unwrap();
    assert_eq!(empty.to_vec().unwrap(), [0_u32; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn events_order_and_time_two_streams() {
    let context = context();
    let (kernel, counter) =
        (incrementer(&context), DeviceBuffer::from_slice(&context, &[0]).unwrap());
    let [first, second] = [(); 2].map(|()| Stream::new(&context).unwrap());
    let [start, end] = [(); 2].map(|()| Event::new(&context).unwrap());
    let host = PinnedBuffer::zeroed(&context, 1).unwrap();
    first.record(&start).unwrap();
    increment(&first, &kernel, &counter, SLOW).unwrap();
    first.record(&end).unwrap();
    second.wait_for(&end).unwrap();
    assert!(!end.is_done().unwrap() && !first.is_done().unwrap());
    assert_eq!(end.elapsed_since(&start).unwrap_err().code(), Some(600));
    assert_eq!(*second.download(&counter, 0, host).unwrap().wait().unwrap(), [1]);
    assert!(end.is_done().unwrap() && end.elapsed_since(&start).unwrap() > SLOW / 10);
}

#[test]
#[ignore = "needs a GPU"]
fn dropping_a_buffer_or_a_kernel_in_use_waits() {
    let context = context();
    let stream = Stream::new(&context).unwrap();
    for drops_buffer in [true, false] {
        let (kernel, counter) =
            (incrementer(&context), DeviceBuffer::from_slice(&context, &[0]).unwrap());
        increment(&stream, &kernel, &counter, SLOW).unwrap();
        if drops_buffer {
            drop(counter)
        } else {
            drop(kernel)
        }
        assert!(stream.is_done().unwrap(), "drops the buffer: {drops_buffer}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_replays() {
    let context = context();
    let (stream, kernel, counter) = (
        Stream::new(&context).unwrap(),
        incrementer(&context),
        DeviceBuffer::from_slice(&context, &[0]).unwrap(),
    );
    assert!(Graph::capture(&stream, Stream::synchronize).is_err());
    let mut graph = Graph::capture(&stream, |stream| {
        (0..3).try_for_each(|_| increment(stream, &kernel, &counter, Duration::ZERO))
    })
    .unwrap();
    assert_eq!(counter.to_vec().unwrap(), [0]);
    for _ in 0..5 {
        // SAFETY: the kernel and the counter still exist.
        unsafe { graph.launch(&stream) }.unwrap();
    }
    assert_eq!(counter.to_vec().unwrap(), [15]);
}

/// Another thread may begin a capture between a transfer and its event. `Pending` then relies on this.
#[test]
#[ignore = "needs a GPU"]
fn an_event_that_went_into_a_graph_never_counts_as_done() {
    let context = context();
    let (stream, event) = (Stream::new(&context).unwrap(), Event::new(&context).unwrap());
    let captured = Graph::capture(&stream, |stream| {
        stream.record(&event)?;
        println!("during the capture: {}", event.synchronize().unwrap_err());
        Ok(())
    });
    drop(captured);
    let event = Event::new(&context).unwrap();
    let _graph = Graph::capture(&stream, |stream| stream.record(&event)).unwrap();
    println!("after it: {}", event.synchronize().unwrap_err());
}

#[test]
#[ignore = "needs a GPU"]
fn every_call_works_as_a_threads_first() {
    let context = context();
    let (stream, kernel, event) =
        (Stream::new(&context).unwrap(), incrementer(&context), Event::new(&context).unwrap());
    let (counter, mut copy) = (
        DeviceBuffer::from_slice(&context, &[0]).unwrap(),
        DeviceBuffer::zeroed(&context, 1).unwrap(),
    );
    fn alone<T: Send>(work: impl FnOnce() -> cuda_api::Result<T> + Send) -> T {
        elsewhere(work).unwrap()
    }
    alone(|| increment(&stream, &kernel, &counter, Duration::ZERO));
    alone(|| increment(&Stream::legacy(&context), &kernel, &counter, Duration::ZERO));
    let mut graph = alone(|| {
        Graph::capture(&stream, |stream| increment(stream, &kernel, &counter, Duration::ZERO))
    });
    // SAFETY: the kernel and the counter still exist.
    alone(|| unsafe { graph.launch(&stream) });
    alone(|| stream.copy(&counter, &mut copy, 0));
    alone(|| stream.record(&event));
    alone(|| stream.wait_for(&event));
    alone(|| event.synchronize());
    alone(|| stream.synchronize());
    assert!(alone(|| event.is_done()) && alone(|| stream.is_done()));
    assert_eq!(alone(move || copy.to_vec()), [3]);
}

const CALLER: &str = r#"extern __device__ int twice(int); extern "C" __global__ void run(int *x, unsigned) { *x = twice(*x); }"#;
const CALLEE: &str = "__device__ int twice(int x) { return 2 * x; }";

#[test]
#[ignore = "needs a GPU"]
fn the_driver_links_with_a_log_and_a_wall_time() {
    let context = context();
    let [caller, callee] =
        [CALLER, CALLEE].map(|source| compile(source, &["-rdc=true"]).ptx().unwrap());
    let link = |inputs: &[&DeviceCode]| {
        let mut linker = Linker::new(&context)?;
        // The linker must need neither its own address nor the input afterwards.
        inputs.iter().try_for_each(|input| linker.add(&DeviceCode::clone(input), "input"))?;
        Box::new(linker).link()
    };
    let linked = link(&[&caller, &callee]).unwrap();
    println!("linked in {:?}", linked.wall_time);
    assert!(linked.log.contains("registers"), "{}", linked.log);
    assert!((Duration::from_micros(10)..Duration::from_secs(30)).contains(&linked.wall_time));
    assert_eq!(result_of(&context, &linked.code), 40);
    assert!(link(&[&caller]).unwrap_err().log().unwrap().contains("twice"));

    let broken = DeviceCode::from_ptx(&caller.as_ptx().unwrap().replace("ret;", "oops;")).unwrap();
    assert!(link(&[&broken]).unwrap_err().log().unwrap().contains("oops"));
    assert!(Module::load(&context, &broken).unwrap_err().log().unwrap().contains("oops"));
}

#[test]
#[ignore = "needs a GPU"]
fn the_drivers_linker_moves_between_threads() {
    let context = context();
    let [caller, callee] =
        [CALLER, CALLEE].map(|source| compile(source, &["-rdc=true"]).ptx().unwrap());
    for _ in 0..20 {
        let mut linker = elsewhere(|| Linker::new(&context)).unwrap();
        linker.add(&caller, "caller").unwrap();
        elsewhere(|| linker.add(&callee, "callee")).unwrap();
        assert_eq!(result_of(&context, &elsewhere(|| linker.link()).unwrap().code), 40);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn deeply_nested_ptx_loads_or_fails_on_a_small_stack() {
    let context = context();
    for depth in [400, 5_000, 100_000] {
        let nest = |open: &str, inner: &str, close: &str| {
            open.repeat(depth) + inner + &close.repeat(depth)
        };
        let sum = format!(".reg .u32 r; mov.u32 r, {};", nest("(1+", "1", ")"));
        for body in [nest("{", "ret;", "}"), sum] {
            let text =
                format!(".version 7.0\n.target sm_80\n.address_size 64\n.entry run() {{ {body} }}");
            let code = DeviceCode::from_ptx(&text).unwrap();
            let loaded = std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().stack_size(2 << 20);
                thread.spawn_scoped(scope, || Module::load(&context, &code)).unwrap().join()
            });
            match loaded.unwrap() {
                Ok(module) => drop(module.kernel("run").unwrap()),
                Err(error) => assert!(depth > 400 && error.code() == Some(218), "{error}"),
            }
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn code_from_nvjitlink_and_nvfatbin_runs() {
    let context = context();
    let mut linker =
        nvjitlink::Linker::new(&[&format!("-arch=sm_{}", architecture()), "-lto"]).unwrap();
    for source in [CALLER, CALLEE] {
        linker.add(&compile(source, &["-rdc=true", "-dlto"]).lto_ir().unwrap(), "input").unwrap();
    }
    let mut builder = nvfatbin::Builder::new(&[]).unwrap();
    builder.add(&linker.link().unwrap().cubin().unwrap(), &architecture(), "linked").unwrap();
    assert_eq!(result_of(&context, &builder.build().unwrap()), 40);
}

#[test]
#[ignore = "needs a GPU, and leaves CUDA unusable in its process"]
fn a_kernels_fault_is_sticky() {
    let context = context();
    let kernel = load(
        &context,
        &compile(r#"extern "C" __global__ void run(int *, unsigned) { __trap(); }"#, &[])
            .cubin()
            .unwrap(),
    );
    let (stream, counter) =
        (Stream::new(&context).unwrap(), DeviceBuffer::from_slice(&context, &[0]).unwrap());
    increment(&stream, &kernel, &counter, Duration::ZERO).unwrap();
    let error = stream.synchronize().unwrap_err();
    println!("{error}");
    assert!(error.is_sticky());
    assert_eq!(counter.to_vec().unwrap_err().code(), error.code());
}
