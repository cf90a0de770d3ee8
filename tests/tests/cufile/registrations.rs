//! When a buffer's registration ends.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cuda_api::cufile::Buffer;
use cuda_api::driver::PinnedBuffer;
use cuda_api_dlpack::Tensor;
use cuda_api_tests::yield_until;

use super::*;

#[test]
fn a_registration_outlasts_the_transfers_of_its_aliases() {
    fn check<B: Buffer + 'static>(file: &File, alias: impl Fn() -> B) {
        let driver = Driver::open().unwrap();
        let stream = simulator::context(0).stream().unwrap();
        let (before, write) = (registered(), || Request::write(file, alias(), .., 0).unwrap());
        drop(Registered::new(&driver, alias()).unwrap());
        assert_eq!(registered(), before);

        // One transfer is older than the registration.
        let batch = Batch::submit(vec![write()]).unwrap();
        let registration = Registered::new(&driver, alias()).unwrap();
        let queued = write().queue(&stream).unwrap();
        drop((registration, batch));
        assert_eq!(registered(), before + 1);
        let _completed = queued.wait().unwrap();
        assert_eq!(registered(), before);

        let batch = Batch::submit(vec![write()]).unwrap();
        Registered::new(&driver, alias()).unwrap().into_inner();
        // The batch counts too.
        assert_eq!(registered(), before + 2);
        drop(Registered::new(&driver, alias()).unwrap());
        assert_eq!(registered(), before + 2);
        let _completed = batch.wait().unwrap();
        assert_eq!(registered(), before);
    }

    leaking([0, 0], |file| {
        let context = simulator::context(0);
        let [shared, lent] = [(); 2].map(|()| DeviceBuffer::<u8>::zeroed(&context, 8).unwrap());
        let (shared, tensor) = (shared.into_shared(), Tensor::new(lent, &[8]).unwrap());
        check(&file, || shared.clone());
        let stream = context.stream().unwrap();
        let lent = || Box::leak(Box::new(tensor.on_mut::<u8>(&stream).unwrap()));
        check(&file, || lent().elements_mut().unwrap());
        check(&file, || tensor.view::<u8>(&context).unwrap().into_contiguous().unwrap());
        check(&file, || tensor.view_mut::<u8>(&context).unwrap().into_contiguous().unwrap());
    });
}

#[test]
fn a_view_keeps_its_memory_until_a_deregistration_that_is_put_off() {
    /// It says how many registrations there were when it was dropped.
    struct Witness(DeviceBuffer<u8>, mpsc::Sender<i32>);

    // SAFETY: it is the buffer's memory.
    unsafe impl Buffer for Witness {
        fn base(&self) -> *const std::ffi::c_void {
            self.0.base()
        }

        fn byte_len(&self) -> usize {
            self.0.byte_len()
        }

        fn context(&self) -> Option<&Context> {
            Some(self.0.context())
        }

        fn may_be_aliased(&self) -> bool {
            true
        }
    }

    impl Drop for Witness {
        fn drop(&mut self) {
            self.1.send(registered()).unwrap();
        }
    }

    leaking([0, 0], |_file| {
        let (context, driver) = (simulator::context(0), Driver::open().unwrap());
        let (before, (sender, seen)) = (registered(), mpsc::channel());
        let witness = || Witness(DeviceBuffer::zeroed(&context, 8).unwrap(), sender.clone());
        let view = Registered::new(&driver, witness()).unwrap();
        let work = |_: &Stream| {
            drop(view);
            Ok(())
        };
        Graph::capture(&context.stream().unwrap(), work).unwrap();
        let view = Registered::new(&driver, witness()).unwrap();
        in_host_function(|| drop(view));
        context.synchronize().unwrap();
        assert_eq!(Vec::from_iter(seen.try_iter()), [before; 2]);
    });
}

#[test]
fn a_view_that_a_host_function_dropped_is_deregistered_before_its_alias_is_registered() {
    leaking([0, 0], |_file| {
        let (context, driver) = (simulator::context(0), Driver::open().unwrap());
        let shared = DeviceBuffer::<u8>::zeroed(&context, 8).unwrap().into_shared();
        let (before, first) = (registered(), Registered::new(&driver, shared.clone()).unwrap());
        in_host_function(|| drop(first));
        let _second = Registered::new(&driver, shared).unwrap();
        assert_eq!(registered(), before + 1);
        context.synchronize().unwrap();
    });
}

#[test]
fn a_deregistration_in_a_capture_disturbs_nothing_else() {
    leaking([0, 0], |_file| {
        let (context, driver) = (simulator::context(0), Driver::open().unwrap());
        let [viewed, unrelated, mut used] =
            [(); 3].map(|()| DeviceBuffer::<u8>::zeroed(&context, 8).unwrap());
        let (shared, before) = (viewed.into_shared(), registered());
        let view = Registered::new(&driver, shared.clone()).unwrap();
        let (release, released) = mpsc::channel::<()>();
        let wait = move || Ok(released.recv_timeout(Duration::from_secs(10)).is_ok());
        let call = context.stream().unwrap().call_host(wait).unwrap();
        let mut other = None;
        let work = |stream: &Stream| {
            stream.fill(&mut used, 1)?;
            drop((used, view));
            Registered::new(&driver, shared.clone()).unwrap_err();
            Registered::new(&driver, unrelated).map(|it| other = Some(it))
        };
        Graph::capture(&context.stream().unwrap(), work).unwrap();
        assert_eq!(registered(), before + 1);
        release.send(()).ok();
        assert!(call.wait().unwrap(), "the capture waited for the host function");
    });
}

#[test]
fn a_registration_that_a_host_function_drops_is_undone_by_a_later_call() {
    leaking([0, 0], |file| {
        let (context, driver) = (simulator::context(0), Driver::open().unwrap());
        let buffer = Registered::new(&driver, DeviceBuffer::<u8>::zeroed(&context, 8).unwrap());
        let work = move || {
            drop(buffer);
            Ok((registered(), file.read_at(&mut vec![0_u8; 8], .., 0).unwrap_err().to_string()))
        };
        let seen = Stream::new(&context).unwrap().call_host(work).unwrap().wait().unwrap();
        assert_eq!(seen, (2, "a host function cannot call CUDA".into()));
        assert_eq!((registered(), simulator::live()), (0, 1));
    });
}

#[test]
fn host_memory_that_a_host_function_drops_goes_with_the_next_use_of_cufile() {
    leaking([0, 0], |file| {
        let buffer = Registered::new(&Driver::open().unwrap(), vec![0_u8; 8]).unwrap();
        let batch = Batch::submit(requests(&file)).unwrap();
        in_host_function(|| drop((buffer, batch)));
        assert_eq!(registered(), 3);
        file.read_at(&mut vec![0_u8; 8], .., 0).unwrap();
        assert_eq!(registered(), 1);
    });
}

#[test]
fn a_buffer_that_a_host_function_takes_back_is_deregistered_before_its_next_use() {
    fn check(buffer: impl cufile::Buffer + Send + 'static, stream: &Stream) {
        let driver = Driver::open().unwrap();
        let (buffer, (sender, taken)) =
            (Registered::new(&driver, buffer).unwrap(), mpsc::channel());
        // Waiting for the call would catch up by itself.
        let _call = stream.call_host(move || Ok(sender.send(buffer.into_inner()).is_ok())).unwrap();
        simulator::drain();
        let buffer = taken.recv().unwrap();
        assert_eq!(registered(), 2);
        let _again = Registered::new(&driver, buffer).unwrap();
        assert_eq!(fakes::knob(&libraries::CUFILE, "before_last_buffer").load(SeqCst), 1);
    }

    leaking([0, 0], |_file| {
        let stream = Stream::new(&simulator::context(0)).unwrap();
        check(vec![0_u8; 8], &stream);
        check(DeviceBuffer::<u8>::zeroed(stream.context(), 8).unwrap(), &stream);
    });
}

#[test]
fn pinned_memory_is_also_deregistered_before_the_use_of_a_slice() {
    leaking([0, 0], |file| {
        let stream = Stream::new(&simulator::context(0)).unwrap();
        let pinned = PinnedBuffer::<u8>::zeroed(stream.context(), 8).unwrap();
        let buffer = Registered::new(&Driver::open().unwrap(), pinned).unwrap();
        let (sender, taken) = mpsc::channel();
        let _call = stream.call_host(move || Ok(sender.send(buffer.into_inner()).is_ok())).unwrap();
        let mut pinned = taken.recv().unwrap();
        // Other memory has nothing to do with that context, and so must not come to hold it.
        file.read_at(&mut vec![0_u8; 8], .., 0).unwrap();
        assert_eq!(registered(), 2);
        file.read_at(&mut pinned[7..], .., 0).unwrap();
        assert_eq!(registered(), 1);
    });
}

#[test]
fn a_buffers_next_use_waits_for_another_thread_that_is_deregistering_it() {
    fn check<B: cufile::Buffer + Send + 'static>(buffers: [B; 2], stream: &Stream) {
        let knob = |name| fakes::knob(&libraries::CUFILE, name);
        let (driver, [buffer, other]) = (Driver::open().unwrap(), buffers);
        let (buffer, (sender, taken)) =
            (Registered::new(&driver, buffer).unwrap(), mpsc::channel());
        let _call = stream.call_host(move || Ok(sender.send(buffer.into_inner()).is_ok())).unwrap();
        let buffer = taken.recv().unwrap();
        knob("is_deregistering").store(0, SeqCst);
        knob("is_held").store(1, SeqCst);
        let (mut again, driver) = (None, &driver);
        thread::scope(|scope| {
            let first = scope.spawn(|| Registered::new(driver, other).unwrap());
            yield_until(|| knob("is_deregistering").load(SeqCst) == 1);
            // A capturing thread cannot deregister anything itself.
            let register = |_: &Stream| Registered::new(driver, buffer).map(|it| again = Some(it));
            let second = scope.spawn(|| Graph::capture(stream, register).unwrap());
            // Time enough for a registration that does not wait.
            thread::sleep(Duration::from_millis(100));
            let during = registered();
            knob("is_held").store(0, SeqCst);
            drop((first.join().unwrap(), second.join().unwrap()));
            assert_eq!(during, 2, "more than the file and the old registration");
        });
    }

    leaking([0, 0], |_file| {
        let stream = Stream::new(&simulator::context(0)).unwrap();
        check([(); 2].map(|()| vec![0_u8; 8]), &stream);
        check([(); 2].map(|()| DeviceBuffer::<u8>::zeroed(stream.context(), 8).unwrap()), &stream);
    });
}
