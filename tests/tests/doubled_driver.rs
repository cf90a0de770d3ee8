//! A test that doubles the driver meets only the calls that the first release made, on its own thread.

use std::cell::RefCell;
use std::ptr::without_provenance_mut as made_up;
use std::rc::Rc;
use std::sync::Barrier;
use std::thread;

use cuda_api::Function;
use cuda_api::double::Double;
use cuda_api::driver::*;
use cuda_api_tests::simulator::{self, live};
use cuda_api_tests::{Case, elsewhere};

/// Replaces each function by one that notes its name, runs its block and succeeds.
macro_rules! replace {
    ($calls:ident: $($function:ident($($parameter:tt),*) $($body:block)?)*) => {
        vec![$({
            let calls = Rc::clone(&$calls);
            // SAFETY: each writes its outputs, and no made-up handle reaches a library.
            unsafe {
                $function::replace(move |$($parameter),*| {
                    calls.borrow_mut().push(stringify!($function));
                    $($body;)?
                    CUresult::CUDA_SUCCESS
                })
            }
        }),*]
    };
}

struct Driver {
    calls: Rc<RefCell<Vec<&'static str>>>,
    _doubles: Vec<Double>,
}

impl Driver {
    fn new() -> Self {
        let calls = Rc::new(RefCell::new(Vec::new()));
        let doubles = replace! { calls:
            cuInit(_)
            cuDeviceGet(device, _) { *device = 0 }
            cuDevicePrimaryCtxRetain(context, _) { *context = made_up(0x100) }
            cuDevicePrimaryCtxRelease_v2(_)
            cuCtxGetCurrent(context) { *context = made_up(0x100) }
            cuCtxSynchronize()
            cuMemAlloc_v2(address, _) { *address = 0x1000 }
            cuMemFree_v2(_)
            cuMemcpyHtoD_v2(_, _, _)
            cuStreamSynchronize(_)
            cuStreamCreateWithPriority(stream, _, _) { *stream = made_up(0x200) }
            cuStreamDestroy_v2(_)
            cuStreamBeginCapture_v2(_, _)
            cuStreamEndCapture(_, graph) { *graph = made_up(0x300) }
            cuGraphInstantiateWithFlags(graph, _, _) { *graph = made_up(0x400) }
            cuGraphDestroy(_)
            cuGraphExecDestroy(_)
            cuLinkCreate_v2(_, _, _, state) { *state = made_up(0x500) }
            cuLinkDestroy(_)
        };
        Self { calls, _doubles: doubles }
    }

    /// The calls since the last time, apart from those that ask for the current context.
    fn calls(&self) -> Vec<&'static str> {
        self.calls.take().into_iter().filter(|name| *name != "cuCtxGetCurrent").collect()
    }
}

#[test]
fn no_call_is_added() {
    let test = || {
        let (driver, context) = (Driver::new(), simulator::context(0));
        driver.calls();
        let mut buffer = DeviceBuffer::from_slice(&context, &[1_u8]).unwrap();
        assert_eq!(driver.calls(), ["cuMemAlloc_v2", "cuMemcpyHtoD_v2", "cuStreamSynchronize"]);
        buffer.write(0, &[2]).unwrap();
        assert_eq!(driver.calls(), ["cuMemcpyHtoD_v2"]);
        drop(Linker::new(&context).unwrap());
        assert_eq!(driver.calls(), ["cuLinkCreate_v2", "cuLinkDestroy"]);
        drop((buffer, context));
        assert_eq!(driver.calls(), ["cuMemFree_v2", "cuDevicePrimaryCtxRelease_v2"]);
    };
    Case::new().run(|_| test());
    // A driver that was never initialised refuses whatever reaches it.
    Case::new().real("driver", "575").run(|_| {
        version().unwrap();
        test();
    });
}

#[test]
fn a_copy_on_a_stream_needs_no_other_double() {
    Case::new().run(|_| {
        let calls = Rc::new(RefCell::new(Vec::new()));
        let doubles = replace! { calls: cuMemcpyDtoDAsync_v2(_, _, _, _) };
        // SAFETY: no made-up handle reaches a library.
        let (stream, from, mut to) = unsafe {
            let context = Context::borrow_raw(made_up(0x100));
            let buffer = |address| DeviceBuffer::<u8>::from_raw(&context, address, 4);
            (Stream::borrow_raw(&context, made_up(0x200)), buffer(0x1000), buffer(0x2000))
        };
        stream.copy(&from, &mut to, 0).unwrap();
        assert_eq!(calls.take(), ["cuMemcpyDtoDAsync_v2"]);

        drop(doubles);
        // SAFETY: the status is a failure.
        let _failure = unsafe { cuMemcpyDtoDAsync_v2::fail_nth(1, CUresult::CUDA_ERROR_UNKNOWN) };
        assert_eq!(stream.copy(&from, &mut to, 0).unwrap_err().code(), Some(999));
    });
}

#[test]
fn a_copy_beside_an_unrelated_double_makes_its_context_current() {
    Case::new().simulated().run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let (from, mut to) = (stream.alloc_from(&[7_u8]).unwrap(), stream.alloc(1).unwrap());
        let copy = || {
            let calls = Rc::new(RefCell::new(Vec::new()));
            let _doubles = replace! { calls: cuInit(_) };
            stream.copy_into(&from, &mut to)
        };
        elsewhere(copy).unwrap();
        assert_eq!(to.to_vec().unwrap(), [7]);
    });
}

#[test]
fn a_release_that_was_put_off_reaches_the_double() {
    Case::new().run(|_| {
        let (driver, context) = (Driver::new(), simulator::context(0));
        let (stream, buffer) =
            (Stream::new(&context).unwrap(), DeviceBuffer::from_slice(&context, &[1_u8]));
        driver.calls();
        let _graph = Graph::capture(&stream, |_| buffer.map(drop)).unwrap();
        assert_eq!(driver.calls()[3..], ["cuGraphDestroy", "cuMemFree_v2"]);
    });
}

#[test]
fn tests_that_make_up_the_same_context_do_not_meet() {
    Case::new().run(|_| {
        let barrier = Barrier::new(2);
        let hold = |_: &Stream| {
            barrier.wait();
            barrier.wait();
            Ok(())
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                let (_driver, context) = (Driver::new(), simulator::context(0));
                Graph::capture(&Stream::new(&context).unwrap(), hold).unwrap();
            });
            let (driver, context) = (Driver::new(), simulator::context(0));
            let buffer = DeviceBuffer::from_slice(&context, &[1_u8]).unwrap();
            assert_eq!(buffer.as_raw(), 0x1000);
            driver.calls();
            barrier.wait();
            drop(buffer);
            let waited = context.synchronize();
            let calls = driver.calls();
            barrier.wait();
            assert_eq!((waited.is_ok(), calls), (true, vec!["cuMemFree_v2", "cuCtxSynchronize"]));
        });
    });
}

#[test]
fn a_write_waits_without_using_up_a_planned_failure() {
    Case::new().simulated().run(|_| {
        let context = simulator::context(0);
        let (mut buffer, stream) =
            (DeviceBuffer::<u8>::zeroed(&context, 1).unwrap(), Stream::legacy(&context));
        // SAFETY: a failure has no outputs.
        let _glitch = unsafe { cuStreamSynchronize::fail_nth(1, CUresult::CUDA_ERROR_UNKNOWN) };
        simulator::fail_nth("cuStreamSynchronize", 1, CUresult::CUDA_ERROR_INVALID_VALUE);
        assert_eq!(buffer.write(0, &[1]).unwrap_err().code(), Some(1));
        assert_eq!(stream.synchronize().unwrap_err().code(), Some(999));
        drop((buffer, stream, context));
        assert_eq!(live(), 0);
    });
}

#[test]
fn a_double_can_queue_and_drop_from_inside_a_release_that_was_put_off() {
    Case::new().simulated().run(|_| {
        let context = simulator::context(0);
        let stream = Rc::new(Stream::new(&context).unwrap());
        let [queued, spare] = [(); 2].map(|()| DeviceBuffer::<u8>::zeroed(&context, 1).unwrap());
        let (free, call) = (cuMemFree_v2::resolve().unwrap().pointer, Rc::new(RefCell::new(None)));
        let (same_stream, slot) = (Rc::clone(&stream), Rc::clone(&call));
        let mut spare = Some(spare);
        // SAFETY: it passes the call on.
        let double = unsafe {
            cuMemFree_v2::replace(move |address| {
                if let Some(spare) = spare.take() {
                    drop(spare);
                    slot.replace(Some(same_stream.call_host(|| Ok(7)).unwrap()));
                }
                free(address)
            })
        };
        let work = move || {
            drop(queued);
            Ok(())
        };
        // This wait makes the release while it keeps new host functions out.
        stream.call_host(work).unwrap().wait().unwrap();
        assert_eq!(call.take().expect("nothing was released").wait().unwrap(), 7);
        drop((double, stream, context));
        assert_eq!(live(), 0);
    });
}

#[test]
fn a_double_does_not_let_a_thread_use_anothers_linker() {
    Case::new().simulated().run(|_| {
        let mut linker = Linker::new(&simulator::context(0)).unwrap();
        assert!(!linker.as_raw().is_null());
        let from_outside = || {
            // SAFETY: it has no outputs.
            let double = unsafe {
                cuLinkAddData_v2::replace(|_, _, _, _, _, _, _, _| CUresult::CUDA_SUCCESS)
            };
            (linker.add(&simulator::kernels(), "kernels").unwrap_err().to_string(), double.calls())
        };
        let refusal = "this linker must stay on the thread that called `as_raw` or `from_raw`";
        assert_eq!(elsewhere(from_outside), (refusal.into(), 0));
        linker.add(&simulator::kernels(), "kernels").unwrap();
    });
}

/// The double stops the replay between its two buffers' marks, which share one event.
#[test]
fn a_replay_does_not_hide_another_threads_later_read() {
    for later in 0..2 {
        Case::new().simulated().run(|_| {
            simulator::hold();
            simulator::punish_races();
            let context = simulator::context(0);
            let [home, stream] = [(); 2].map(|()| context.stream().unwrap());
            let mut weights = [(); 2].map(|()| home.alloc::<u8>(1).unwrap());
            let read = |on: &Stream, weights: &DeviceBuffer<u8>| on.alloc_from(weights).map(drop);
            let work = |on: &Stream| weights.iter().try_for_each(|it| read(on, it));
            let (mut graph, ()) = RecordedGraph::record(&stream, work).unwrap();
            graph.replay(&stream).unwrap();
            thread::scope(|scope| {
                let (go, start) = std::sync::mpsc::channel();
                let (stream, weights) = (&stream, &weights[later]);
                scope.spawn(move || start.recv().map(|()| read(stream, weights).unwrap()));
                let record = cuEventRecord::resolve().unwrap().pointer;
                // SAFETY: it passes the call on.
                let _slow = unsafe {
                    cuEventRecord::replace(move |event, stream| {
                        let status = record(event, stream);
                        go.send(()).ok();
                        thread::sleep(std::time::Duration::from_millis(100));
                        status
                    })
                };
                graph.replay(stream).unwrap();
            });
            home.fill(&mut weights[later], 0).unwrap();
        });
    }
}

#[test]
fn a_wait_after_a_failure_needs_no_other_double() {
    Case::new().run(|_| {
        let (driver, context) = (Driver::new(), simulator::context(0));
        let calls = &driver.calls;
        let _more = replace! { calls:
            cuMemcpyDtoHAsync_v2(_, _, _, _)
            cuStreamIsCapturing(_, status) { *status = Default::default() }
            cuEventCreate(event, _) { *event = made_up(0x600) }
            cuEventDestroy_v2(_)
            cuMemHostAlloc(start, size, _) { *start = Vec::leak(vec![0_u8; size]).as_mut_ptr().cast() }
            cuMemFreeHost(_)
        };
        let [stream, captured] = [(); 2].map(|()| context.stream().unwrap());
        let from = DeviceBuffer::from_slice(&context, &[1_u8]).unwrap();
        let to = PinnedBuffer::<u8>::zeroed(&context, 1).unwrap();
        let work = |_: &Stream| {
            // SAFETY: the status is a failure.
            let _failure = unsafe { cuMemcpyDtoHAsync_v2::fail_nth(1, CUresult::CUDA_ERROR_UNKNOWN) };
            assert!(stream.try_download(&from, to).unwrap_err().into_parts().1.is_some());
            Ok(())
        };
        Graph::capture(&captured, work).unwrap();

        // SAFETY: as above.
        let _fault = unsafe { cuStreamSynchronize::replace(|_| CUresult::CUDA_ERROR_ILLEGAL_ADDRESS) };
        assert!(stream.copy_into(&from, &mut [0_u8]).unwrap_err().is_sticky());
    });
}
