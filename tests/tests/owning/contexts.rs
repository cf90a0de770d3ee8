//! Handles below a context or a stream of the simulated driver.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use cuda_api::driver::*;
use cuda_api::handle::{Handle, Parent};
use cuda_api::{Result, cuda_api};
use cuda_api_tests::simulator::{self, context};
use cuda_api_tests::{is_timeout, set_capture_timeout};

use crate::toy::*;

#[cuda_api(handle = Raw, parent = Context, unsafe(destroy = toyDestroy, never_waits, Send, Sync))]
struct Quick;

#[cuda_api]
impl Quick {
    #[unsafe(call(toyCreate(out, id)))]
    fn new(#[parent] context: &Context, id: i32) -> Result<Self>;

    #[unsafe(call(toyContext(self, out)))]
    fn current(&self) -> Result<CUcontext>;

    #[unsafe(call(toyUse(self, stream)))]
    fn use_stream(&self, stream: &Stream) -> Result<()>;

    #[unsafe(call(toyUse(self, stream.as_raw())))]
    fn use_raw_stream(&self, stream: &Stream) -> Result<()>;

    #[unsafe(call(toySynchronize(self), synchronizes))]
    fn synchronize(&self) -> Result<()>;

    #[unsafe(call(toyFinish(self.into_raw(), "finish")))]
    fn finish(self) -> Result<()>;

    #[unsafe(call(toyCreateIn(out, id, self, null_mut())))]
    fn child(#[parent] &self, id: i32) -> Result<Slow<'_>>;
}

#[cuda_api(handle = Raw, parent = Quick, unsafe(destroy = toyDestroy, never_synchronizes, Send))]
struct Slow<'a>;

fn simulated(body: impl FnOnce(&Context, &Stream)) {
    case().simulated().run(|_| {
        let context = context(0);
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING;
        body(&context, &Stream::with_flags(&context, flags, 0).unwrap());
        drop(context);
        simulator::finish(&[]);
    });
}

fn in_capture(stream: &Stream, work: impl FnOnce()) {
    let work = |_: &Stream| {
        work();
        Ok(())
    };
    Graph::capture(stream, work).unwrap();
}

/// Runs `work` while another thread captures `stream`.
fn beside_capture(stream: &Stream, work: impl FnOnce()) {
    let barrier = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| in_capture(stream, || (0..2).for_each(|_| _ = barrier.wait())));
        barrier.wait();
        let outcome = catch_unwind(AssertUnwindSafe(work));
        barrier.wait();
        outcome.unwrap();
    });
}

#[test]
fn the_samples_pool_is_made_and_destroyed() {
    #[cuda_api(handle = CUmemoryPool, parent = Context, unsafe(destroy = cuMemPoolDestroy, Send, Sync))]
    struct Pool;

    #[cuda_api]
    impl Pool {
        #[unsafe(call(cuMemPoolCreate(out, properties)))]
        unsafe fn new(#[parent] context: &Context, properties: &CUmemPoolProps) -> Result<Self>;
    }

    simulated(|context, _| {
        let before = simulator::live();
        // SAFETY: the properties point to nothing.
        let pool = unsafe { Pool::new(context, &CUmemPoolProps::default()) }.unwrap();
        assert_eq!(simulator::live(), before + 1);
        drop(pool);
        assert_eq!(simulator::live(), before);
    });
}

#[test]
fn calls_and_the_destructor_run_in_the_handles_context() {
    simulated(|first, _| {
        let toy = Quick::new(&context(1), 1).unwrap();
        let work = || {
            assert_eq!(toy.current()?, context(1).as_raw());
            drop(toy);
            Ok(log())
        };
        assert_eq!(first.run(work).unwrap(), ["destroy 1"]);
    });
}

#[cuda_api]
impl Quick {
    #[unsafe(call(toyCreate(out, 2)))]
    fn copy_to(&self, #[parent] context: &Context) -> Result<Self>;
}

#[test]
fn a_handle_is_made_in_the_context_of_its_first_parent() {
    #[cuda_api(handle = Raw, parent = (Context, &'a Quick), unsafe(destroy = toyDestroy))]
    struct Paired<'a>;

    #[cuda_api]
    impl<'a> Paired<'a> {
        #[unsafe(call(toyCreate(out, 3)))]
        fn new(#[parent] context: &Context, #[parent] other: &'a Quick) -> Result<Self>;

        #[unsafe(call(toyHome(self, out)))]
        fn home(&self) -> Result<CUcontext>;

        #[unsafe(call(toyContext(self, out)))]
        fn current(&self) -> Result<CUcontext>;
    }

    simulated(|first, _| {
        let (toy, second) = (Quick::new(first, 1).unwrap(), context(1));
        let paired = Paired::new(&second, &toy).unwrap();
        assert_eq!([paired.home().unwrap(), paired.current().unwrap()], [second.as_raw(); 2]);
        // The library aborts if it was made in another context than it is destroyed in.
        drop(toy.copy_to(&second).unwrap());
        assert_eq!(log(), ["destroy 2"]);
    });
}

#[test]
fn a_stream_of_another_context_is_refused() {
    simulated(|_, stream| {
        let error = Quick::new(&context(1), 1).unwrap().use_stream(stream).unwrap_err();
        assert_eq!(error.to_string(), "toyUse: `stream` is in another context");
    });
}

#[test]
fn a_call_waits_for_a_capture_that_it_would_disturb() {
    #[cuda_api(handle = Raw, parent = Stream, unsafe(destroy = toyDestroy))]
    struct Bound<'a>;

    #[cuda_api]
    impl<'a> Bound<'a> {
        #[unsafe(call(toyCreate(out, 2)))]
        fn new(#[parent] stream: &'a Stream) -> Result<Self>;

        #[unsafe(call(toyUse(self, self.parent().as_raw())))]
        fn work(&self) -> Result<()>;
    }

    simulated(|context, stream| {
        let (toy, bound) = (Quick::new(context, 1).unwrap(), Bound::new(stream).unwrap());
        let calls = || {
            [toy.use_stream(stream), toy.use_raw_stream(stream), bound.work(), toy.synchronize()]
        };
        set_capture_timeout(Duration::from_millis(10));
        beside_capture(stream, || {
            assert_eq!(calls().map(|result| result.is_err_and(|it| is_timeout(&it))), [true; 4]);
            toy.current().unwrap();
        });
        assert_eq!(calls().map(|result| result.is_ok()), [true; 4]);
        in_capture(stream, || {
            let refusal = toy.synchronize().unwrap_err().to_string();
            assert_eq!(refusal, "a capturing thread cannot wait for the context");
        });
    });
}

#[test]
fn a_drop_in_a_capture_is_put_off_and_the_child_goes_first() {
    simulated(|context, stream| {
        let toy = Quick::new(context, 1).unwrap();
        in_capture(stream, || {
            drop(toy.child(2).unwrap());
            drop(toy);
            assert!(log().is_empty());
        });
        assert_eq!(log(), ["destroy 2", "destroy 1"]);
    });
}

#[test]
fn a_drop_in_a_host_function_is_put_off_and_the_child_goes_first() {
    simulated(|context, stream| {
        // The parent never waits, so a queue would release it sooner than its child.
        let toy = Quick::new(context, 1).unwrap();
        let raw = AtomicPtr::new(toy.child(2).unwrap().into_raw());
        let work = move || {
            let refusal = toy.current().unwrap_err().to_string();
            // SAFETY: it is this parent's child, and nothing else has it.
            drop(unsafe { Slow::from_raw(&toy, raw.into_inner()) });
            drop(toy);
            Ok((refusal, log().len()))
        };
        let seen = stream.call_host(work).unwrap().wait().unwrap();
        assert_eq!(seen, ("a host function cannot call CUDA".into(), 0));
        context.synchronize().unwrap();
        assert_eq!(log(), ["destroy 2", "destroy 1"]);
    });
}

#[test]
fn a_handle_with_a_child_that_is_put_off_cannot_be_given_away() {
    simulated(|context, stream| {
        let toy = Quick::new(context, 1).unwrap();
        in_capture(stream, || {
            drop(toy.child(2).unwrap());
            let refusal = toy.finish().unwrap_err().to_string();
            assert_eq!(refusal, "toyFinish: `self` has a child whose release was put off");
        });
        assert_eq!(log(), ["destroy 2", "destroy 1"]);
    });
}

#[test]
fn a_release_that_is_put_off_keeps_its_stream_and_its_hand_written_parent() {
    #[derive(Clone)]
    struct Session {
        _open: Arc<Noisy>,
    }

    impl Parent for Session {}

    #[cuda_api(handle = Raw, parent = (&'a Stream, Session), unsafe(destroy = toyDestroy))]
    struct Member<'a> {
        _field: Noisy,
    }

    #[cuda_api]
    impl<'a> Member<'a> {
        #[unsafe(call(toyCreate(out, 1), Self { _field: Noisy("field") }))]
        fn new(#[parent] stream: &'a Stream, #[parent] session: Session) -> Result<Self>;
    }

    simulated(|context, captured| {
        let (before, stream) = (simulator::live(), Stream::new(context).unwrap());
        beside_capture(captured, || {
            drop(Member::new(&stream, Session { _open: Arc::new(Noisy("session")) }).unwrap());
            assert_eq!(log(), ["field"]);
        });
        // Only this thread may destroy the member, which is not `Send`.
        thread::spawn(|| drop(stream)).join().unwrap();
        assert_eq!((log().len(), simulator::live()), (0, before + 1));
        context.synchronize().unwrap();
        assert_eq!(log(), ["destroy 1", "session"]);
        assert_eq!(simulator::live(), before);
    });
}

#[test]
fn a_release_that_is_put_off_keeps_its_second_context() {
    #[cuda_api(handle = Raw, parent = (Context, &'a Context), unsafe(destroy = toyDestroy))]
    struct Bridge<'a>;

    #[cuda_api]
    impl<'a> Bridge<'a> {
        #[unsafe(call(toyCreate(out, 1)))]
        fn new(#[parent] near: &Context, #[parent] far: &'a Context) -> Result<Self>;
    }

    simulated(|near, stream| {
        let releases = || simulator::calls("cuDevicePrimaryCtxRelease");
        let (far, before) = (context(1), releases());
        let bridge = Bridge::new(near, &far).unwrap();
        beside_capture(stream, || drop(bridge));
        drop(far);
        assert_eq!((log().len(), releases()), (0, before));
        near.synchronize().unwrap();
        assert_eq!((log().len(), releases()), (1, before + 1));
    });
}

#[cuda_api]
impl Toy {
    #[unsafe(call(toySynchronize(self), synchronizes))]
    fn synchronize(&self) -> Result<()>;
}

#[test]
fn a_call_that_synchronizes_needs_a_context() {
    simulated(|_, _| {
        let error = Toy::new(1).unwrap().synchronize().unwrap_err().to_string();
        assert_eq!(
            error,
            "toySynchronize: `synchronizes` needs a context, and no parent or stream of the call has one"
        );
    });
}

#[test]
fn an_unpromised_destructor_never_meets_another_threads_capture() {
    #[cuda_api(handle = Raw, parent = Context, unsafe(destroy = toyDestroySynchronizing))]
    struct Unpromised;

    #[cuda_api]
    impl Unpromised {
        #[unsafe(call(toyCreate(out, 1)))]
        fn new(#[parent] context: &Context) -> Result<Self>;
    }

    simulated(|context, stream| {
        beside_capture(stream, || {
            drop(Unpromised::new(context).unwrap());
            assert!(log().is_empty());
        });
        // The simulator ends the process if one of these destructors overlaps a capture.
        thread::scope(|scope| {
            scope.spawn(|| (0..60).for_each(|_| in_capture(stream, thread::yield_now)));
            for _ in 0..60 {
                drop(Unpromised::new(context).unwrap());
                thread::yield_now();
            }
        });
        context.synchronize().unwrap();
        assert_eq!(log().len(), 61);
    });
}
