//! cuFile's Rust API, with faults from a fake.
#![cfg(unix)]

mod real;
mod registrations;
mod streams;

use std::io;
use std::sync::atomic::Ordering::SeqCst;

use cuda_api::cufile::{self, Batch, Driver, File, Registered, Request};
use cuda_api::driver::{CUresult, Context, Device, DeviceBuffer, Graph, Stream};
use cuda_api::{ErrorKind, libraries};
use cuda_api_tests::{Case, fakes, simulator};

/// A file of 100 bytes, each its own offset, that moves at most 7 at a time.
const FAKE: &str = "
    #include <dlfcn.h>
    #include <unistd.h>
    typedef struct { int own, cuda; } Pair;
    int opened, last_skip, streams, stream_error, known_streams, interruptions, lie, status_error, silences, first_state, cancel_error, before_last_buffer;
    _Atomic int registered, is_held, is_deregistering, writes;
    Pair cuFileDriverOpen() { opened++; return (Pair){0}; }
    Pair cuFileDriverClose_v2() { if (known_streams) abort(); opened--; return (Pair){0}; }
    Pair cuFileHandleRegister() { registered++; return (Pair){0}; }
    void cuFileHandleDeregister() { registered--; }
    Pair cuFileBufRegister() { before_last_buffer = registered++; return (Pair){0}; }
    Pair cuFileBufDeregister() { for (is_deregistering = 1; is_held;) {} registered--; return (Pair){0}; }

    static long transfer(char *to, long size, long offset, long limit) {
        if (offset >= 1000) return offset == 1000 ? -1 : -offset;
        long count = 0;
        for (; count < size && count < limit && offset + count < 100; count++) if (to) to[count] = offset + count;
        return count + lie;
    }
    long cuFileRead(void *file, char *base, long size, long offset, long skip) {
        if (interruptions) { interruptions--; errno = EINTR; return -1; }
        return transfer(base + skip, size, offset, 7);
    }
    long cuFileWrite(void *file, char *base, long size, long offset, long skip) { return transfer(0, size, offset, 7); }
    Pair cuFileStreamRegister() { known_streams += !stream_error; return (Pair){stream_error}; }
    Pair cuFileStreamDeregister() { for (is_deregistering = 1; is_held;) {} known_streams--; return (Pair){0}; }
    static void note(void *stream) { static void *last; streams += stream != last; last = stream; }
    Pair cuFileWriteAsync(void *file, char *base, long *size, long *offset, long *skip, long *status, void *stream) {
        for (writes++; is_held;) usleep(100);
        note(stream);
        return (Pair){0};
    }
    Pair cuFileReadAsync(void *file, char *base, long *size, long *offset, long *skip, long *status, void *stream) {
        last_skip = *skip;
        *status += transfer(base + *skip, *size, *offset, 100);
        return (Pair){0};
    }

    // A batch ends one request per question, the last one first.
    struct Request { int mode; char *base; long offset, skip, size; void *file; int opcode; void *cookie; } *requests;
    struct Event { void *cookie; int state; long status; };
    static int left, in_flight;
    Pair cuFileBatchIOSetUp(long *batch) { if (!lie) *batch = 1, registered++; return (Pair){0}; }
    int last_device;
    void cuFileBatchIODestroy() {
        if (left || in_flight) abort();
        void *driver = dlopen(\"libcuda.so.1\", RTLD_NOW | RTLD_NOLOAD);
        if (driver) ((int (*)(int *))dlsym(driver, \"cuCtxGetDevice\"))(&last_device);
        registered--;
    }
    Pair cuFileBatchIOCancel() { if (left) abort(); if (!cancel_error) in_flight = 0; return (Pair){cancel_error}; }
    Pair cuFileBatchIOSubmit(void *batch, int count, void *all) { requests = all; left = count; return (Pair){0}; }
    Pair cuFileBatchIOGetStatus(void *batch, int least, int *count, struct Event *event) {
        if (status_error) return (Pair){status_error};
        if (silences) { silences--; return (Pair){0}; }
        struct Request *r = &requests[--left];
        long status = transfer(r->base + r->skip, r->size, r->offset, 100);
        *event = (struct Event){r->cookie, status < 0 ? 0x40 : 0x10, status};
        if (first_state) { event->state = first_state; first_state = 0; in_flight = 1; }
        *count = 1;
        return (Pair){0};
    }";

fn set(name: &str, value: i32) {
    fakes::knob(&libraries::CUFILE, name).store(value, SeqCst);
}

/// Runs `body` on the fake's file, and checks what stayed open and registered.
fn leaking(expected: [i32; 2], body: impl FnOnce(File)) {
    Case::new().fake("libcufile.so.0", FAKE).simulated().run(|_| {
        let file = File::register(&Driver::open().unwrap(), tempfile::tempfile().unwrap()).unwrap();
        drop(Driver::open().unwrap());
        let state = || {
            ["opened", "registered"].map(|name| fakes::knob(&libraries::CUFILE, name).load(SeqCst))
        };
        assert_eq!(state(), [1, 1]);
        body(file);
        assert_eq!(state(), expected);
    });
}

#[test]
fn short_and_interrupted_transfers_are_finished() {
    leaking([0, 0], |file| {
        let mut buffer = vec![0_u8; 40];
        set("interruptions", 2);
        assert_eq!(file.read_at(&mut buffer, 10..=29, 50).unwrap(), 20);
        assert_eq!(buffer, Vec::from_iter([0; 10].into_iter().chain(50..70).chain([0; 10])));
        assert_eq!(file.read_at(&mut buffer, .., 90).unwrap(), 10);
        file.write_at(&buffer, .., 0).unwrap();
        assert_eq!(
            file.write_at(&buffer, .., 90).unwrap_err().to_string(),
            "cuFileWrite failed: the file took only 10 of 40 bytes"
        );
    });
}

#[test]
fn nothing_leads_outside_the_buffer() {
    leaking([0, 0], |file| {
        let mut buffer = vec![0_u16; 4];
        assert_eq!(
            file.read_at(&mut buffer, ..9, 0).unwrap_err().to_string(),
            "bytes 0..9 are not within a buffer of 8"
        );
        assert_eq!(
            file.read_at(&mut buffer, 9.., 0).unwrap_err().kind(),
            ErrorKind::InvalidArgument
        );
        assert_eq!(
            file.read_at(&mut buffer, .., i64::MAX as u64).unwrap_err().kind(),
            ErrorKind::InvalidArgument
        );
        set("lie", 5);
        assert_eq!(
            file.read_at(&mut buffer, .., 0).unwrap_err().to_string(),
            "cuFileRead failed: cuFile reports 12 of 8 bytes"
        );
    });
}

fn requests(file: &File) -> Vec<Request<Vec<u8>>> {
    [98, 5027, 1000].map(|offset| Request::read(file, vec![0; 3], .., offset).unwrap()).into()
}

fn check_deferred(completed: Vec<cufile::Completed<Vec<u8>>>) {
    assert_eq!(
        (&completed[0].buffer[..], completed[0].result.clone().unwrap()),
        (&[98, 99, 0][..], 2)
    );
    assert_eq!(completed[1].result.clone().unwrap_err().code(), Some(5027));
    assert_eq!(completed[2].result.clone().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn deferred_statuses_are_decoded() {
    leaking([0, 0], |file| {
        let stream = Stream::new(&Context::primary(Device::get(0).unwrap()).unwrap()).unwrap();
        check_deferred(
            requests(&file)
                .into_iter()
                .map(|request| request.queue(&stream).unwrap().wait().unwrap())
                .collect(),
        );
        check_deferred(Batch::submit(requests(&file)).unwrap().wait().unwrap());
        drop(Batch::submit(requests(&file)));
        assert!(Batch::<Vec<u8>>::submit(Vec::new()).unwrap().wait().unwrap().is_empty());
    });
}

#[test]
fn a_failed_wait_releases_nothing() {
    leaking([1, 2], |file| {
        set("status_error", 5030);
        assert_eq!(Batch::submit(requests(&file)).unwrap().wait().unwrap_err().code(), Some(5030));
    });
}

#[test]
fn an_unwritten_event_ends_no_request() {
    leaking([0, 0], |file| {
        set("silences", 1);
        let request = Request::read(&file, vec![0_u8; 3], .., 7).unwrap();
        let completed = Batch::submit(vec![request]).unwrap().wait().unwrap().remove(0);
        assert_eq!((completed.result.unwrap(), completed.buffer), (3, vec![7, 8, 9]));
    });
}

const TIMEOUT: i32 = cufile::CUfileStatus_t::CUFILE_TIMEOUT.0 as i32;

#[test]
fn an_abandoned_request_is_cancelled_and_fails_alone() {
    leaking([0, 0], |file| {
        for (state, kind) in [(TIMEOUT, io::ErrorKind::TimedOut), (0x80, io::ErrorKind::Other)] {
            set("first_state", state);
            let completed = Batch::submit(requests(&file)).unwrap().wait().unwrap();
            assert_eq!(completed[0].result.clone().unwrap(), 2);
            assert_eq!(completed[2].result.clone().unwrap_err().io().unwrap().kind(), kind);
        }
    });
}

#[test]
fn a_request_that_cannot_be_cancelled_releases_nothing() {
    leaking([1, 2], |file| {
        set("first_state", TIMEOUT);
        set("cancel_error", 5030);
        assert_eq!(
            Batch::submit(requests(&file)).unwrap().wait().unwrap_err().to_string(),
            "request 2 of the batch timed out\ncuFileBatchIOCancel failed: CU_FILE_INTERNAL_ERROR (5030)"
        );
    });
}

#[test]
fn a_batch_without_a_handle_is_not_submitted() {
    leaking([0, 0], |file| {
        set("lie", 1);
        assert_eq!(
            Batch::submit(requests(&file)).unwrap_err().function(),
            Some("cuFileBatchIOSetUp")
        );
    });
}

#[test]
fn transfers_of_device_memory_wait_for_the_default_stream() {
    leaking([0, 0], |file| {
        let context = Context::primary(Device::get(0).unwrap()).unwrap();
        let mut buffer = DeviceBuffer::<u8>::zeroed(&context, 3).unwrap();
        assert_eq!(file.read_at(&mut buffer, .., 0).unwrap(), 3);
        simulator::fail("cuStreamSynchronize", CUresult::CUDA_ERROR_UNKNOWN);
        assert_eq!(file.read_at(&mut vec![0_u8; 3], .., 0).unwrap(), 3);
        for error in [
            file.read_at(&mut buffer, .., 0).unwrap_err(),
            file.write_at(&buffer, .., 0).unwrap_err(),
            Batch::submit(vec![Request::read(&file, buffer, .., 0).unwrap()]).unwrap_err(),
        ] {
            assert_eq!(error.function(), Some("cuStreamSynchronize"));
        }
    });
}

#[test]
fn a_batch_is_destroyed_with_its_context_current() {
    leaking([0, 0], |file| {
        let [near, far] = [0, 1].map(simulator::context);
        near.make_current().unwrap();
        let buffer = DeviceBuffer::<u8>::zeroed(&far, 3).unwrap();
        Batch::submit(vec![Request::read(&file, buffer, .., 0).unwrap()]).unwrap().wait().unwrap();
        assert_eq!(fakes::knob(&libraries::CUFILE, "last_device").load(SeqCst), 1);
    });
}

fn registered() -> i32 {
    fakes::knob(&libraries::CUFILE, "registered").load(SeqCst)
}

fn in_host_function<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let stream = Stream::new(&simulator::context(0)).unwrap();
    stream.call_host(|| Ok(work())).unwrap().wait().unwrap()
}

#[test]
fn a_host_function_cannot_use_cufile_with_host_memory_either() {
    leaking([0, 0], |file| {
        let (driver, device) = (Driver::open().unwrap(), Device::get(0).unwrap());
        let (batch, shared) = (Batch::submit(requests(&file)).unwrap(), file.clone());
        let refusals = in_host_function(move || {
            [
                Batch::submit(requests(&shared)).unwrap_err(),
                batch.wait().unwrap_err(),
                Registered::new(&driver, vec![0_u8; 8]).unwrap_err(),
                File::register(&driver, shared.as_std().try_clone().unwrap()).unwrap_err(),
                driver.bar_size(device).unwrap_err(),
            ]
        });
        assert_eq!(
            refusals.map(|error| error.to_string()),
            ["a host function cannot call CUDA"; 5]
        );
        // This takes the batch that was left.
        drop(Driver::open());
    });
}
