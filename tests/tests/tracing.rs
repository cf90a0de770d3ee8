//! The feature `tracing`.

use std::ffi::{c_char, c_int};
use std::fs::{self, File};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::{ptr, thread};

use cuda_api::cuda_api;
use cuda_api::cufile::cuFileRead;
use cuda_api::driver::{
    CUdevice_attribute, CUlimit, CUresult, CUuuid, Device, Linker, RecordedGraph, Stream,
    cuCtxSynchronize,
};
use cuda_api_tests::{Case, poll_once, simulator};
use tracing_subscriber::filter::{Targets, dynamic_filter_fn};
use tracing_subscriber::prelude::*;

const DRIVER: &str =
    "int cuInit; int mixed(int status) { return status; } int count() { return -7; }";
const CUFILE: &str = "long cuFileRead() { errno = EIO; return -1; }";

#[cuda_api(lib = "driver", status = CUresult)]
unsafe extern "C" {
    fn mixed(
        status: c_int,
        wild: *const c_char,
        key: CUdevice_attribute,
        scale: f32,
        id: CUuuid,
        seen: &c_int,
    ) -> CUresult;
    #[cuda_api(status = none)]
    safe fn count() -> c_int;
}

/// Checks the lines that `work` logs under `filter`, with durations left out.
fn logged(filter: &str, work: impl FnOnce(), check: impl FnOnce(Vec<String>)) {
    Case::new().fake("libcuda.so.1", DRIVER).fake("libcufile.so.0", CUFILE).run(|root| {
        let path = root.write("log", "");
        let writer = move || {
            // A subscriber may leave any errno behind.
            File::open("/nonexistent").unwrap_err();
            File::options().append(true).open(&path).unwrap()
        };
        let layer = tracing_subscriber::fmt::layer().without_time().with_writer(writer);
        let _default = tracing_subscriber::registry()
            .with(layer)
            .with(filter.parse::<Targets>().unwrap())
            .set_default();
        work();
        let log = fs::read_to_string(root.path("log"))
            .unwrap()
            .replace(root.path("").to_str().unwrap(), "");
        assert!(
            log.lines().all(|line| line.starts_with("DEBUG") || line.contains(" duration=")),
            "{log}"
        );
        check(
            log.lines().map(|line| line.split(" duration=").next().unwrap().to_owned()).collect(),
        );
    });
}

fn read() {
    // SAFETY: the fake ignores its arguments.
    let error = unsafe { cuFileRead(ptr::null_mut(), ptr::null_mut(), 1, 2, 3) }.unwrap_err();
    assert_eq!(error.io().unwrap().raw_os_error(), Some(5));
}

#[test]
fn a_call_is_one_event_and_no_pointer_is_followed() {
    static SEEN: c_int = 5;
    let work = || {
        let key = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_WARP_SIZE;
        // SAFETY: the fake returns its first argument, and ignores the rest.
        unsafe { mixed(2, ptr::without_provenance(8), key, 0.5, CUuuid::default(), &SEEN) }
            .unwrap_err();
        count().unwrap();
    };
    logged("cuda_api=trace", work, |lines| {
        let calls = Vec::from_iter(lines.iter().filter_map(|line| {
            line.strip_prefix("TRACE cuda_api::driver: call library=\"driver\" ")
        }));
        let arguments = format!(
            "status=2, wild=0x8, key=CU_DEVICE_ATTRIBUTE_WARP_SIZE, scale=0.5, id=<CUuuid>, seen={:p}",
            &SEEN
        );
        let first = format!(
            r#"function="mixed" arguments={arguments} status="CUDA_ERROR_OUT_OF_MEMORY (2)""#
        );
        assert_eq!(calls, [&first, r#"function="count" arguments= status="-7""#]);
    });
}

#[test]
fn events_filter_by_library_and_leave_errno_alone() {
    let work = || (read(), count().unwrap()).0;
    logged("cuda_api::cufile=trace", work, |lines| {
        assert!(lines.iter().all(|line| line.contains(" cuda_api::cufile: ")), "{lines:?}");
        assert!(
            lines.last().unwrap().ends_with(r#"status="Input/output error (os error 5)""#),
            "{lines:?}"
        );
    });
}

#[test]
fn the_loader_reports_its_decisions() {
    // SAFETY: the fake lacks the function.
    let work = || drop((count(), unsafe { cuCtxSynchronize() }));
    logged("cuda_api=debug", work, |lines| {
        let decisions = Vec::from_iter(lines.iter().map(|line| {
            line.strip_prefix("DEBUG cuda_api::driver: ")
                .unwrap()
                .split(" library=")
                .next()
                .unwrap()
        }));
        assert!(decisions[0].starts_with("passed over "), "{decisions:?}");
        let expected = [
            "loaded /loader-path/libcuda.so.1 (LD_LIBRARY_PATH), for CUDA any version",
            "resolved count",
            "refused: cuCtxSynchronize is not exported by /loader-path/libcuda.so.1",
        ];
        assert!(decisions.ends_with(&expected), "{decisions:?}");
    });
}

#[test]
fn every_built_in_library_has_its_own_target() {
    let work = || cuda_api::libraries::ALL.iter().for_each(|library| drop(library.load()));
    logged("cuda_api=debug", work, |lines| {
        for library in cuda_api::libraries::ALL {
            assert!(
                lines
                    .iter()
                    .any(|line| line.starts_with(&format!("DEBUG cuda_api::{}: ", library.name()))),
                "{library:?}"
            );
        }
    });
}

#[test]
fn a_subscribers_panic_does_not_unwind_through_a_call() {
    Case::new().fake("libcuda.so.1", DRIVER).run(|_| {
        let writer = || -> File { panic!("no log") };
        let writing = tracing_subscriber::fmt::layer().with_writer(writer);
        let _writing = tracing_subscriber::registry().with(writing).set_default();
        assert_eq!(count().unwrap(), -7);

        let filtering = dynamic_filter_fn(|_, _| panic!("no verdict"));
        let _filtering = tracing_subscriber::registry().with(filtering).set_default();
        assert_eq!(count().unwrap(), -7);
    });
}

#[test]
fn a_global_subscriber_may_call_a_declared_function() {
    static EVENTS: AtomicUsize = AtomicUsize::new(0);
    Case::new().fake("libcuda.so.1", DRIVER).run(|_| {
        let writer = || {
            EVENTS.fetch_add(1, Ordering::Relaxed);
            assert_eq!(count().unwrap(), -7);
            // A missing function is reported each time.
            cuda_api::driver::version().unwrap_err();
            std::io::sink()
        };
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(writer))
            .init();
        count().unwrap();
        EVENTS.store(0, Ordering::Relaxed);
        count().unwrap();
        assert_eq!(EVENTS.load(Ordering::Relaxed), 1);
    });
}

#[test]
fn a_subscriber_cannot_slip_work_into_a_recording() {
    static ERRORS: Mutex<Vec<Option<String>>> = Mutex::new(Vec::new());
    Case::new().simulated().run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let victim = Mutex::new(stream.alloc::<u8>(1).unwrap());
        let (mut graph, _large) = RecordedGraph::record(&stream, |stream| {
            let private = stream.clone();
            let writer = move || {
                let filled = private.fill(&mut *victim.lock().unwrap(), 1);
                ERRORS.lock().unwrap().push(filled.err().map(|error| error.to_string()));
                std::io::sink()
            };
            let layer = tracing_subscriber::fmt::layer().with_writer(writer);
            let _default = tracing_subscriber::registry().with(layer).set_default();
            stream.alloc_zeroed::<u8>(32 << 20)
        })
        .unwrap();
        graph.replay(&stream).unwrap().wait().unwrap();
        let mut errors = ERRORS.lock().unwrap();
        errors.dedup();
        assert_eq!(*errors, [Some("a subscriber cannot call CUDA during a recording".to_owned())]);
    });
}

#[test]
fn what_a_subscriber_drops_during_a_recording_is_released() {
    Case::new().simulated().run(|_| {
        let stream = simulator::context(0).stream().unwrap();
        let linker = Mutex::new(Some(Linker::new(stream.context()).unwrap()));
        let writer = move || {
            drop(linker.lock().unwrap().take());
            std::io::sink()
        };
        let work = |stream: &Stream| {
            let layer = tracing_subscriber::fmt::layer().with_writer(writer);
            let _default = tracing_subscriber::registry().with(layer).set_default();
            stream.alloc_zeroed::<u8>(1)
        };
        RecordedGraph::record(&stream, work).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(simulator::calls("cuLinkDestroy"), 1);
    });
}

#[test]
fn a_subscriber_cannot_move_a_call_into_another_context() {
    Case::new().simulated().run(|_| {
        let [near, far] = [0, 1].map(simulator::context);
        let writer = move || {
            far.make_current().ok();
            std::io::sink()
        };
        let layer = tracing_subscriber::fmt::layer().with_writer(writer);
        let _default = tracing_subscriber::registry().with(layer).set_default();
        assert_eq!(near.device().unwrap(), Device::get(0).unwrap());
    });
}

#[test]
fn a_subscriber_cannot_wait_for_the_change_of_the_stack_that_it_interrupts() {
    Case::new().simulated().run(|_| {
        let [context, own] = [0, 0].map(simulator::context);
        let (stack, (refusal, refusals)) = (CUlimit::CU_LIMIT_STACK_SIZE, mpsc::channel());
        let writer = move || {
            refusal.send(own.set_limit(stack, 8192).unwrap_err().to_string()).unwrap();
            std::io::sink()
        };
        let layer = tracing_subscriber::fmt::layer().with_writer(writer);
        let _default = tracing_subscriber::registry().with(layer).set_default();
        context.set_limit(stack, 4096).unwrap();
        assert!(refusals.try_recv().unwrap().starts_with("a subscriber cannot split a context"));
        assert_eq!(context.limit(stack).unwrap(), 4096);
    });
}

#[test]
fn a_subscriber_may_need_the_fact_that_its_call_is_asking_for() {
    static COPIES: AtomicUsize = AtomicUsize::new(0);
    Case::new().simulated().run(|_| {
        let context = simulator::context(0);
        let [stream, own] = [(); 2].map(|()| context.stream().unwrap());
        let mut buffer = stream.alloc::<u8>(1).unwrap();
        let own_buffer = Mutex::new(own.alloc::<u8>(1).unwrap());
        let questions = simulator::calls("cuDeviceGetAttribute");
        let writer = move || {
            if simulator::calls("cuDeviceGetAttribute") > questions {
                own.copy_into(&[2], &mut *own_buffer.lock().unwrap()).unwrap();
                COPIES.fetch_add(1, Ordering::Relaxed);
            }
            std::io::sink()
        };
        let layer = tracing_subscriber::fmt::layer().with_writer(writer);
        let _default = tracing_subscriber::registry().with(layer).set_default();
        stream.copy_into(&[1], &mut buffer).unwrap();
        assert_ne!(COPIES.load(Ordering::Relaxed), 0);
    });
}

/// Has a subscriber run `work` on a stream of its own, while the thread that watches `future` is asking
/// about an event that a host function has just given up.
fn on_the_watching_thread<F: Future + Unpin + Send + 'static>(
    future: impl FnOnce(&Stream) -> F,
    work: fn(&Stream) -> cuda_api::Result<()>,
) {
    let context = simulator::context(0);
    let [stream, own] = [(); 2].map(|()| context.stream().unwrap());
    simulator::hold();
    let _work = stream.alloc_zeroed::<u8>(1).unwrap();
    let mut future = future(&stream);
    let (hand_over, handed) = mpsc::channel();
    let (finish, finished) = mpsc::channel();
    let job = Mutex::new(Some((own.clone(), handed)));
    let writer = move || {
        if thread::current().name() == Some("cuda-await")
            && simulator::calls("cuEventQuery") > 1
            && let Some((own, handed)) = job.lock().unwrap().take()
        {
            let future: F = handed.recv().unwrap();
            let discard = move || {
                drop(future);
                Ok(())
            };
            own.call_host(discard).unwrap().wait().unwrap();
            simulator::drain();
            let result = work(&own);
            drop(own);
            finish.send(result).unwrap();
        }
        std::io::sink()
    };
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(writer))
        .init();
    assert!(poll_once(&mut future).is_pending());
    hand_over.send(future).unwrap();
    finished.recv().unwrap().unwrap();
}

#[test]
fn a_subscriber_on_the_watching_thread_does_not_wait_for_itself() {
    // The host function puts the event's release off, and the wait comes upon it.
    Case::new().simulated().run(|_| on_the_watching_thread(Stream::done, Stream::synchronize));
}

#[test]
fn a_subscriber_that_reuses_pinned_memory_does_not_lose_the_watched_event() {
    Case::new().simulated().run(|_| {
        let upload = |stream: &Stream| {
            let pinned = stream.context().alloc_pinned::<u8>(1).unwrap();
            let mut buffer = stream.alloc::<u8>(1).unwrap();
            stream.try_upload(pinned, &mut buffer).unwrap().into_future()
        };
        on_the_watching_thread(upload, |own| own.context().alloc_pinned::<u8>(1).map(drop));
        simulator::finish(&[]);
    });
}
